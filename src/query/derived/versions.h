// A table's `t__history` as the asking user has it, and its references: what the vault and the
// search for orphans are written over.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/resolve.h"
#include "query/relation.h"

namespace varve::query {

struct Versions {
  const config::Table* settings = nullptr;
  std::vector<duck::Field> own;              // The table's own columns that the user has.
  std::vector<history::ShownColumn> stored;  // All of them.
  bool has_lineage = false;                  // `_file` and `_record`.

  // Nothing if the user has no grant on the table.
  static Result<std::optional<Versions>> of(Scope& scope, const config::Table& settings);

  // The relation's name, quoted.
  [[nodiscard]] std::string sql() const;

  // By its name in varve.toml. Null if the user does not have it.
  [[nodiscard]] const duck::Field* find(std::string_view column) const;

  // What one of `own` is to the table.
  [[nodiscard]] history::ShownColumn column_of(const duck::Field& field) const;

  // A value of one of `own`, as text that stays the same when the column is widened.
  [[nodiscard]] std::string text_sql(const duck::Field& field) const;

  // Empty unless the user has all of it.
  [[nodiscard]] std::vector<duck::Field> key() const;
};

struct ForeignKey {
  duck::Field column;
  const config::Table* parent = nullptr;
  history::ShownColumn parent_key;  // Its type, and those that it was widened from.

  // Nothing if the user does not have the column, or no delivery has been loaded. A usage error if
  // the table has no such column.
  static Result<std::optional<ForeignKey>> of(Scope& scope, const Versions& child,
                                              const std::string& column,
                                              const config::TableName& parent);

  // The column's value as a key of the parent's; NULL if that key's type cannot hold it exactly.
  [[nodiscard]] std::string key_sql() const;
};

}  // namespace varve::query
