#include "query/derived/versions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::query {

using duck::identifier;

namespace {

// The settings may be a mark's, under a name that the table has left since.
const config::Table& today(const Scope& scope, const config::Table& settings) {
  return *scope.workspace().config.table_fed_by(settings.name.text());
}

Result<std::vector<ShownColumn>> columns_then(Scope& scope, const config::Table& settings) {
  return columns_of(*TRY(scope.open(today(scope, settings))), settings,
                    {.known_until = TRY(scope.believed_at(today(scope, settings)))});
}

// Returns the parent's key as it is declared, so that a reference means the same at every system
// time.
Result<ShownColumn> key_of(Scope& scope, const config::Table& parent) {
  const std::string& name = parent.semantics.key.front();
  ShownColumn key{name, parent.declared_type(parent.resolve_alias(name)).value_or(Type())};
  const auto table = TRY(scope.open(today(scope, parent)));
  const table::ColumnLives lives(table->schemas(), parent);
  if (const table::ColumnLife* life = lives.find(name)) {
    for (const Column& form : life->last.forms()) {
      if (widens(form.type, key.type)) key.narrower.push_back(form.type);
    }
  }
  return key;
}

}  // namespace

Result<std::optional<Versions>> Versions::of(Scope& scope, const config::Table& settings) {
  const std::string schema = settings.name.sql_schema(), name = settings.name.sql_table();
  const auto rows = TRY(scope.listing(schema, name));
  auto history = TRY(scope.listing(schema, name + "__history"));
  if (!rows || !history) return std::nullopt;
  const bool has_lineage = std::ranges::contains(history->columns, "_file", &duck::Field::name);
  history->columns.resize(rows->columns.size());
  return Versions{&settings, std::move(history->columns), TRY(columns_then(scope, settings)),
                  has_lineage};
}

std::string Versions::sql() const {
  return identifier(settings->name.sql_schema()) + "." +
         identifier(settings->name.sql_table() + "__history");
}

const duck::Field* Versions::find(std::string_view column) const {
  const auto found =
      std::ranges::find_if(own, [&](auto& one) { return column_of(one).is_named(column); });
  return found == own.end() ? nullptr : &*found;
}

ShownColumn Versions::column_of(const duck::Field& field) const {
  const auto found = std::ranges::find(stored, field.name, &ShownColumn::name);
  if (found != stored.end()) return *found;
  return {field.name, {}, table::unstored_column(*settings, field.name), field.name};
}

std::string Versions::text_sql(const duck::Field& field) const {
  const std::string value = identifier(field.name);
  return field.kind == duck::Kind::Text ? value : column_of(field).stable_text_sql(value);
}

std::vector<duck::Field> Versions::key() const {
  std::vector<duck::Field> fields;
  for (const std::string& name : settings->semantics.key) {
    const duck::Field* field = find(name);
    if (field == nullptr) return {};
    fields.push_back(*field);
  }
  return fields;
}

Result<std::optional<ForeignKey>> ForeignKey::of(Scope& scope, const Versions& child,
                                                 const std::string& column,
                                                 const config::TableName& parent) {
  const config::Table& settings = *child.settings;
  if (const duck::Field* field = child.find(column)) {
    const auto target = std::ranges::find(scope.tables(), parent, &config::Table::name);
    if (target == scope.tables().end()) {
      return fail(usage_error("unknown-table",
                              fmt::format("at the mark, {} refers to {}, which has left varve.toml",
                                          settings.name.text(), parent.text()),
                              "put that table's section back"));
    }
    return ForeignKey{*field, &*target, TRY(key_of(scope, *target))};
  }
  const auto table = TRY(scope.open(today(scope, settings)));
  const table::ColumnLives lives(table->schemas(), settings);
  const table::ColumnLife* life = lives.find(column);
  if (table->schemas().empty() || settings.evolve || (life != nullptr && life->is_current))
    return std::nullopt;
  std::vector<std::string> names;
  names.reserve(child.own.size());
  for (const duck::Field& field : child.own) names.push_back(field.name);
  return fail(usage_error("bad-reference",
                          fmt::format("{} has no column {} to refer to {} with",
                                      settings.name.text(), in_quotes(column), parent.text()),
                          suggest(column, names, "mend `references`"))
                  .at(settings.file, settings.line));
}

std::string ForeignKey::key_sql() const {
  const Type type = parent_key.type;
  const std::string value = identifier(column.name);
  std::string cast = fmt::format("TRY_CAST({} AS {})", value, duck::type_name(type));
  // A cast rounds, and 1.5 does not refer to 2.
  if (type.kind != Type::Bigint && type.kind != Type::Decimal) return cast;
  return fmt::format("CASE WHEN {0}::DOUBLE = TRY_CAST({1} AS DOUBLE) THEN {0} END", cast, value);
}

}  // namespace varve::query
