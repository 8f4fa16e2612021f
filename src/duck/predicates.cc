#include "duck/predicates.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "duck/database.h"
#include "duck/in_memory_table.h"
#include "duck/parse.h"
#include "duck/sql.h"

namespace varve::duck {
namespace {

// Returns SQL that gives the expression's Truth as a number.
std::string truth_sql(std::string_view expression) {
  return fmt::format(
      "coalesce(TRY(CASE ({}\n) WHEN false THEN {} WHEN true THEN {} ELSE {} END), {})", expression,
      std::to_underlying(Truth::False), std::to_underlying(Truth::True),
      std::to_underlying(Truth::Null), std::to_underlying(Truth::Failed));
}

Status check_boolean(const Connection& connection, const std::string& expression,
                     const TableName& table) {
  const auto refuse = [&](std::string_view cause) {
    return fail(usage_error("bad-expression", fmt::format("{}: {}", in_quotes(expression), cause),
                            "write one SQL condition over the table's columns; a column that is "
                            "not declared is text"));
  };
  // WHERE has no place for an aggregate or an unnest, which would change the number of rows.
  const auto rows = connection.query(
      fmt::format("SELECT ({0}\n) FROM {1} WHERE ({0}\n) IS NULL", expression, table.sql()));
  if (!rows) return refuse(rows.error().message);
  const Field& field = (*rows)->fields()[0];
  if (field.kind == Kind::Boolean) return {};
  return refuse(fmt::format("gives {}, not true or false", field.type_name()));
}

class Compiled final : public Predicates {
 public:
  Compiled(Database database, std::span<const std::string> expressions, std::vector<Column> columns)
      : database_(std::move(database)), columns_(std::move(columns)) {
    for (const auto& expression : expressions) truths_.push_back(truth_sql(expression));
  }

  Result<std::vector<Truth>> evaluate(std::span<const std::string_view> rows) override {
    if (rows.empty() || truths_.empty()) return {};
    InMemoryTable in_memory(columns_);
    for (const auto row : rows) in_memory.add_row(row);
    const Connection connection = TRY(database_.connect());
    const TableName table{"memory", "main", fmt::format("rows_{}", ++tables_)};
    TRY(connection.create_table(table, in_memory));
    auto truths = read_truths(connection, table);
    TRY(connection.execute("DROP TABLE " + table.sql()));
    return truths;
  }

 private:
  [[nodiscard]] Result<std::vector<Truth>> read_truths(const Connection& connection,
                                                       const TableName& table) const {
    std::vector<Truth> truths;
    const auto rows =
        TRY(connection.query(fmt::format("SELECT {} FROM {}", join(truths_), table.sql())));
    TRY(rows->for_each([&](const Batch& batch, size_t row) -> Status {
      for (size_t e = 0; e < truths_.size(); ++e) {
        truths.push_back(static_cast<Truth>(batch.at(row, e).integer()));
      }
      return {};
    }));
    return truths;
  }

  Database database_;
  std::vector<Column> columns_;
  std::vector<std::string> truths_;
  std::atomic<uint64_t> tables_ = 0;
};

// One thread is enough, since the callers bring their own.
Result<Database> open_database() { return Database::open({.threads = 1, .strict_try = true}); }

}  // namespace

Result<std::vector<std::string>> Predicates::columns_in(std::string_view expression) {
  return columns_of_rule(TRY(TRY(open_database()).connect()), expression);
}

Result<std::unique_ptr<Predicates>> Predicates::compile(std::vector<std::string> expressions,
                                                        std::vector<Column> columns) {
  const Database database = TRY(open_database());
  const Connection connection = TRY(database.connect());

  // Only what is mentioned is copied, under the spelling of the mention. A table needs a column.
  std::vector<Column> used;
  for (const auto& expression : expressions) {
    for (const auto& name : TRY(columns_of_rule(connection, expression))) {
      const auto column = std::ranges::find(columns, fold_name(name),
                                            [](const Column& one) { return fold_name(one.name); });
      const bool known = std::ranges::contains(
          used, ascii_lower(name), [](const Column& one) { return ascii_lower(one.name); });
      if (column != columns.end() && !known) used.push_back({column->id, name, column->type});
    }
  }
  if (used.empty()) used.push_back({.id = ~ColumnId{0}});

  InMemoryTable empty(used);
  const TableName table{"memory", "main", "row"};
  TRY(connection.create_table(table, empty));
  for (const auto& expression : expressions) TRY(check_boolean(connection, expression, table));
  return std::make_unique<Compiled>(database, expressions, std::move(used));
}

}  // namespace varve::duck
