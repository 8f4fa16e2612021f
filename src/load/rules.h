// The SQL in a table's settings: skip_rows, checks and deleted.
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
    Status check;
  };

  // Starts no database for a table that has no rules.
  static Result<Rules> compile(const config::Table& table);

  [[nodiscard]] bool empty() const { return expressions_ == nullptr; }

  // Returns the columns that the rules mention, under their own names. Ids count from 0.
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }

  // Returns how many columns `skip_rows` mentions. They come first in columns().
  [[nodiscard]] size_t skip_columns() const { return skip_columns_; }

  // Returns a verdict for each row, which must have the cells of columns(). It is safe to call from
  // several threads.
  [[nodiscard]] Result<std::vector<Verdict>> judge(std::span<const std::string_view> rows) const;

  // Fails with a usage error if a rule mentions a column that the table neither has nor declares.
  [[nodiscard]] Status check_columns(const table::SchemaVersion& schema) const;

 private:
  const config::Table* table_ = nullptr;
  std::vector<Column> columns_;
  size_t skip_columns_ = 0;
  std::shared_ptr<duck::Expressions> expressions_;
};

}  // namespace varve::load
