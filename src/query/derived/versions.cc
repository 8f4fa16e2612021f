#include "query/derived/versions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::query {

using duck::identifier;

Result<std::optional<Versions>> Versions::of(Scope& scope, const config::Table& settings) {
  const std::string schema = settings.name.sql_schema(), name = settings.name.sql_table();
  const auto rows = TRY(scope.columns(schema, name));
  auto columns = TRY(scope.columns(schema, name + "__history"));
  if (!rows || !columns) return std::nullopt;
  const bool has_lineage = std::ranges::contains(*columns, "_file", &duck::Field::name);
  columns->resize(rows->size());
  return Versions{&settings, *std::move(columns), has_lineage};
}

std::string Versions::sql() const {
  return identifier(settings->name.sql_schema()) + "." +
         identifier(settings->name.sql_table() + "__history");
}

const duck::Field* Versions::find(std::string_view column) const {
  const auto folded = [&](std::string_view name) {
    return fold_name(settings->resolve_alias(name));
  };
  const auto found =
      std::ranges::find(own, folded(column), [&](auto& one) { return folded(one.name); });
  return found == own.end() ? nullptr : &*found;
}

std::vector<duck::Field> Versions::key() const {
  std::vector<duck::Field> fields;
  for (const std::string& name : settings->meaning.key) {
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
    return ForeignKey{*field, TRY(scope.workspace().config.table(parent.text()))};
  }
  const auto table = TRY(scope.open(settings));
  const history::Shape* shape = table->shape_at(kForever);
  if (shape == nullptr || settings.evolve ||
      shape->find(settings.resolve_alias(column)) != nullptr) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  names.reserve(child.own.size());
  for (const duck::Field& field : child.own) names.push_back(field.name);
  return fail(usage_error("bad-reference",
                          fmt::format("{} has no column {} to refer to {} with",
                                      settings.name.text(), in_quotes(column), parent.text()),
                          suggest(column, names, "mend `references`"))
                  .at(std::string(config::kFileName), settings.line));
}

std::string ForeignKey::key_sql() const {
  const Type type = parent->declared_type(parent->meaning.key.front()).value_or(Type());
  const std::string value = identifier(column.name);
  std::string cast = fmt::format("TRY_CAST({} AS {})", value, duck::type_name(type));
  // A cast rounds, and 1.5 does not refer to 2.
  if (type.kind != Type::Bigint && type.kind != Type::Decimal) return cast;
  return fmt::format("CASE WHEN {0}::DOUBLE = TRY_CAST({1} AS DOUBLE) THEN {0} END", cast, value);
}

}  // namespace varve::query
