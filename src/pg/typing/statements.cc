// Translating a whole statement.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"

namespace varve::pg {
namespace {

using duck::identifier;

// A client gets these as the text that PostgreSQL shows.
bool is_sent_as_text(const Type& type) {
  constexpr Oid kTypes[] = {kRegclass, kRegtype,    kRegnamespace, kRegproc,
                            kRecord,   kInt2Vector, kOidVector};
  return std::ranges::contains(kTypes, type.oid) ||
         (type.is_array() && std::ranges::contains(kTypes, type.element().oid));
}

}  // namespace

Result<Translation> translate(const Statement& statement, const Context& context,
                              std::span<Oid> inferred) {
  return Translator(context, inferred).statement(statement);
}

Value Translator::stop(Error error) {
  if (status_) status_ = fail(std::move(error));
  return {.is_constant = true};
}

Value Translator::stop(std::string_view state, std::string message) {
  return stop(duck::query_error(state, std::move(message)));
}

Value Translator::refuse(std::string_view what) { return stop(unsupported(what).error()); }

Result<Translation> Translator::statement(const Statement& statement) {
  Translation made;
  if (statement.kind == Statement::Read) {
    made = reading(statement.query);
  } else {
    Inner scope(*this);
    made.sql = with(statement.with, scope);
    const Table table = unless_failed(context_.table(statement.target.names, ""));
    made.sql += statement.kind == Statement::Insert ? insertion(statement, table)
                                                    : change(statement, table);
  }
  TRY(Status(status_));
  made.values.resize(bound_.size());
  for (const auto& [key, number] : bound_) made.values[number - 1] = key.first;
  return made;
}

Translation Translator::reading(const Query& query) {
  const Relation relation = this->query(query, {}, Use::Result);
  if (relation.columns.empty()) refuse("a query with no columns");
  Translation made{relation.sql};
  for (const auto& [name, value] : relation.columns)
    made.columns.push_back({name, value.type.oid == kUnknown ? Type{kText} : value.type});
  if (std::ranges::none_of(made.columns, is_sent_as_text, &Member::type)) return made;

  const Sources inner = subquery_source(relation);
  Names selected;
  for (auto&& [column, shown] : std::views::zip(inner.columns, made.columns)) {
    const bool as_text = is_sent_as_text(shown.type) || !column.value.digits.empty();
    selected.push_back(as_text ? text_of(column.value) : column.value.sql);
    if (is_sent_as_text(shown.type)) shown.type = {kText};
  }
  made.sql = fmt::format("SELECT {} FROM {}", join(selected), inner.sql);
  return made;
}

// The write itself says what is wrong with a column that is not there.
Type Translator::type_of_column(const Table& table, const std::string& name) {
  for (const auto& [stored, type] : table.columns) {
    if (fold_name(stored.name) == fold_name(name)) return type;
  }
  return {};
}

std::string Translator::insertion(const Statement& statement, const Table& table) {
  std::vector<Type> types;
  Names columns;
  for (const std::string& name : statement.columns) {
    types.push_back(type_of_column(table, name));
    columns.push_back(identifier(name));
  }
  for (size_t i = 0; statement.columns.empty() && i < table.columns.size(); ++i)
    types.push_back(table.columns[i].type);
  const Relation rows = query(statement.query, types);
  // With no list of columns, those that get no value are NULL.
  for (size_t i = 0;
       statement.columns.empty() && rows.columns.size() < types.size() && i < rows.columns.size();
       ++i)
    columns.push_back(identifier(table.columns[i].stored.name));
  return fmt::format("INSERT INTO {}.{} {} ({})", identifier(table.schema), identifier(table.name),
                     columns.empty() ? "" : "(" + join(columns) + ")", rows.sql);
}

std::string Translator::change(const Statement& statement, const Table& table) {
  const Sources target = stored_table(statement.target, table, "");
  Sources others;
  add_sources(statement.query.from, others);
  Sources all = target;
  all.add(others, ", ");
  Inner scope(*this);
  scope.sources = &all;

  Names assignments;
  for (const auto& [node, name] : statement.query.items) {
    const Type type = type_of_column(table, name);
    assignments.push_back(identifier(name) + " = " +
                          cast(value(node), type.oid == kUnknown ? Type{kText} : type).sql);
  }
  const bool updates = statement.kind == Statement::Update;
  std::string sql = updates ? fmt::format("UPDATE {} SET {}", target.sql, join(assignments))
                            : "DELETE FROM " + target.sql;
  if (!others.sql.empty()) sql += (updates ? " FROM " : " USING ") + others.sql;
  return statement.query.where ? sql + " WHERE " + condition(statement.query.where) : sql;
}

}  // namespace varve::pg
