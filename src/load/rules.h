// The SQL in a table's settings: skip_rows, deleted, truncated and checks.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "duck/expressions.h"
#include "table/schema_version.h"

namespace varve::load {

class Rules {
 public:
  struct Verdict {
    bool skipped = false;
    bool deleted = false;
    bool truncated = false;
    Status status;  // It holds an error if one of those three rules raises one.
    Status check;
  };

  // Starts no database for a table that has no rules.
  static Result<Rules> compile(const config::Table& table);

  [[nodiscard]] bool empty() const { return expressions_ == nullptr; }

  // Returns the columns that the rules mention, under their own names. Ids count from 0.
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }

  // Returns how many columns `skip_rows` mentions. They come first in columns().
  [[nodiscard]] size_t skip_columns() const { return skip_columns_; }

  // Returns those that the other rules which are no checks mention too. These come first as well.
  [[nodiscard]] std::span<const Column> deciding_columns() const {
    return columns().first(deciding_columns_);
  }

  // Returns the id of the empty cell by which a row says that it leaves this column as it was. A
  // check that mentions the column does not apply to that row.
  [[nodiscard]] ColumnId kept_mark(const Column& column) const {
    return static_cast<ColumnId>(columns_.size()) + column.id;
  }

  // Returns a verdict for each row, which must have the cells of columns(). It is safe to call from
  // several threads.
  [[nodiscard]] Result<std::vector<Verdict>> judge(std::span<const std::string_view> rows) const;

  // Fails with a usage error if a rule mentions a column that the table neither has nor declares.
  [[nodiscard]] Status check_columns(const table::SchemaVersion& schema) const;

 private:
  const config::Table* table_ = nullptr;
  std::vector<Column> columns_;
  size_t skip_columns_ = 0;
  size_t deciding_columns_ = 0;
  std::vector<std::vector<ColumnId>> mentioned_;  // It has the columns of each expression.
  std::shared_ptr<duck::Expressions> expressions_;
};

}  // namespace varve::load
