// The SQL in a table's settings: skip_rows, checks and deleted.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "duck/predicates.h"
#include "history/shape.h"

namespace varve::history {

class Rules {
 public:
  struct Verdict {
    bool skipped = false;
    bool deleted = false;
    Status check;
  };

  // Starts no database for a table that has no rules.
  static Result<Rules> compile(const config::Table& table);

  [[nodiscard]] bool empty() const { return predicates_ == nullptr; }

  // The columns that the rules mention, under their own names. Ids count from 0.
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }

  // How many of the first columns() `skip_rows` mentions.
  [[nodiscard]] size_t skip_columns() const { return skip_columns_; }

  // Each row has the cells of columns(). Safe to call from several threads.
  [[nodiscard]] Result<std::vector<Verdict>> judge(std::span<const std::string_view> rows) const;

  // A usage error if a rule mentions a column that the table neither has nor declares.
  [[nodiscard]] Status check_columns(const Shape& shape) const;

 private:
  const config::Table* table_ = nullptr;
  std::vector<Column> columns_;
  size_t skip_columns_ = 0;
  std::shared_ptr<duck::Predicates> predicates_;
};

}  // namespace varve::history
