#include "duck/expressions.h"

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

// Returns SQL that gives NULL for an error, an empty text for NULL, and otherwise a sign and then
// the value.
std::string text_sql(std::string_view expression) {
  return fmt::format("TRY(coalesce('=' || CAST(({}\n) AS VARCHAR), ''))", expression);
}

Status check_expression(const Connection& connection, const std::string& expression,
                        const TableName& table, Expressions::Wanted wanted) {
  const auto refuse = [&](std::string_view cause) {
    return fail(
        usage_error("bad-expression", fmt::format("{}: {}", in_quotes(expression), cause),
                    wanted == Expressions::AnyValue
                        ? "write one SQL expression over the file's fields, which are all text"
                        : "write one SQL condition over the table's columns; a column that is "
                          "not declared is text"));
  };
  // WHERE has no place for an aggregate or an unnest, which would change the number of rows.
  const auto rows = connection.query(
      fmt::format("SELECT ({0}\n) FROM {1} WHERE ({0}\n) IS NULL", expression, table.sql()));
  if (!rows) return refuse(rows.error().message);
  const Field& field = (*rows)->fields()[0];
  if (wanted == Expressions::AnyValue || field.kind == Kind::Boolean) return {};
  return refuse(fmt::format("gives {}, not true or false", field.type_name()));
}

class Compiled final : public Expressions {
 public:
  Compiled(Database database, std::vector<std::string> expressions, std::vector<Column> columns)
      : database_(std::move(database)),
        columns_(std::move(columns)),
        expressions_(std::move(expressions)) {}

  Result<std::vector<Truth>> evaluate(std::span<const std::string_view> rows) override {
    std::vector<Truth> truths;
    TRY(select(truth_sql, rows, [&](const Batch& batch, size_t row) -> Status {
      for (size_t e = 0; e < expressions_.size(); ++e)
        truths.push_back(static_cast<Truth>(batch.at(row, e).integer()));
      return {};
    }));
    return truths;
  }

  Result<std::vector<std::string>> texts(std::span<const std::string_view> rows) override {
    std::vector<std::string> results;
    Buffer<char> cells;
    TRY(select(text_sql, rows, [&](const Batch& batch, size_t row) -> Status {
      cells.clear();
      for (ColumnId e = 0; e < expressions_.size(); ++e) {
        const Value value = batch.at(row, e);
        if (value.is_null()) {
          append_cell(cells, 2 * e + 1, {});
        } else if (!value.bytes().empty()) {
          append_cell(cells, 2 * e, value.bytes().substr(1));
        }
      }
      results.emplace_back(cells.bytes());
      return {};
    }));
    return results;
  }

 private:
  Status select(std::string (*sql_of)(std::string_view), std::span<const std::string_view> rows,
                const std::function<Status(const Batch&, size_t)>& take) {
    if (rows.empty() || expressions_.empty()) return {};
    InMemoryTable in_memory(columns_);
    for (const auto row : rows) in_memory.add_row(row);
    const Connection connection = TRY(database_.connect());
    const TableName table{"memory", "main", fmt::format("rows_{}", ++tables_)};
    TRY(connection.create_table(table, in_memory));
    std::vector<std::string> selected;
    std::ranges::transform(expressions_, std::back_inserter(selected), sql_of);
    const Status taken =
        connection.query(fmt::format("SELECT {} FROM {}", join(selected), table.sql()))
            .and_then([&](const auto& results) { return results->for_each(take); });
    TRY(connection.execute("DROP TABLE " + table.sql()));
    return taken;
  }

  Database database_;
  std::vector<Column> columns_;
  std::vector<std::string> expressions_;
  std::atomic<uint64_t> tables_ = 0;
};

// One thread is enough, since the callers bring their own.
Result<Database> open_database() { return Database::open({.threads = 1, .strict_try = true}); }

}  // namespace

Result<std::vector<std::string>> Expressions::columns_in(std::string_view expression) {
  return columns_of_rule(TRY(TRY(open_database()).connect()), expression);
}

Result<std::unique_ptr<Expressions>> Expressions::compile(std::vector<std::string> expressions,
                                                          std::vector<Column> columns,
                                                          Wanted wanted) {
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
  for (const auto& expression : expressions)
    TRY(check_expression(connection, expression, table, wanted));
  return std::make_unique<Compiled>(database, std::move(expressions), std::move(used));
}

}  // namespace varve::duck
