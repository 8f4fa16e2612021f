// A write, held against its table's columns and the user's grants before any row is read.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/asker.h"
#include "query/write/statement.h"

namespace varve::query {

struct WritePlan {
  const WriteStatement& statement;
  const config::Table& settings;
  std::shared_ptr<const history::Table> table;
  std::optional<Policy> policy;  // Nothing for the owner.
  Instant now = 0;

  std::vector<history::ShownColumn> columns;

  // Positions in `columns`.
  std::vector<size_t> all;  // But for those that tell a record's origin.
  std::vector<size_t> key;
  std::vector<size_t> set;  // In the statement's order.

  [[nodiscard]] bool is(WriteStatement::Verb verb) const { return statement.verb == verb; }

  // Whether varve.toml means the column by this name.
  [[nodiscard]] bool is_named(size_t position, std::string_view name) const;

  // The columns that the user must be allowed to write.
  [[nodiscard]] const std::vector<size_t>& written() const {
    return is(WriteStatement::Update) ? set : all;
  }

  // The numbers of the grants that let the user write a column. To say which row is meant, a grant
  // must also show the key.
  [[nodiscard]] std::vector<size_t> grants_writing(size_t position) const;
};

Result<WritePlan> plan_write(Asker& asker, const config::Table& settings,
                             const WriteStatement& statement);

}  // namespace varve::query
