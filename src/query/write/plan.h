// A write, checked against its table's columns and the user's grants before any row is read.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/query_context.h"
#include "query/write/statement.h"

namespace varve::query {

struct WritePlan {
  const WriteStatement& statement;
  const config::Table& settings;
  std::shared_ptr<const table::Table> table;
  std::optional<Policy> policy;  // It is empty for the owner.
  Instant now = 0;

  std::vector<ShownColumn> columns;

  // These three hold positions in `columns`.
  std::vector<size_t> all;  // It leaves out the columns that tell a record's origin.
  std::vector<size_t> key;
  std::vector<size_t> set;  // They are in the statement's order.

  [[nodiscard]] bool is(WriteStatement::Verb verb) const { return statement.verb == verb; }

  // Tells whether varve.toml means the column by this name.
  [[nodiscard]] bool is_named(size_t position, std::string_view name) const;

  // Returns the columns that the user must be allowed to write.
  [[nodiscard]] const std::vector<size_t>& written() const {
    return is(WriteStatement::Update) ? set : all;
  }

  // Returns the numbers of the grants that let the user write a column. To say which row is meant,
  // a grant must also show the key.
  [[nodiscard]] std::vector<size_t> grants_writing(size_t position) const;
};

Result<WritePlan> plan_write(QueryContext& context, const config::Table& settings,
                             const WriteStatement& statement);

}  // namespace varve::query
