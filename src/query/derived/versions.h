// A table's `t__history` as the asking user sees it, and the table's references. The vault and the
// search for orphans are written over these.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/relation.h"
#include "query/resolve.h"

namespace varve::query {

struct Versions {
  const config::Table* settings = nullptr;
  std::vector<duck::Field> own;     // These are the table's own columns that the user can see.
  std::vector<ShownColumn> stored;  // These are all of the table's own columns.
  bool has_lineage = false;         // The user can see `_file` and `_record`.

  // Returns nothing if the user has no grant on the table.
  static Result<std::optional<Versions>> of(Scope& scope, const config::Table& settings);

  // Returns the relation's name, quoted.
  [[nodiscard]] std::string sql() const;

  // Finds a column by its name in varve.toml. It returns null if the user cannot see it.
  [[nodiscard]] const duck::Field* find(std::string_view column) const;

  // Returns the table's column behind one of `own`.
  [[nodiscard]] ShownColumn column_of(const duck::Field& field) const;

  // Returns SQL for the value of one of `own`, as text that stays the same when the column is
  // widened.
  [[nodiscard]] std::string text_sql(const duck::Field& field) const;

  // Returns the key's columns, or none unless the user can see them all.
  [[nodiscard]] std::vector<duck::Field> key() const;
};

struct ForeignKey {
  duck::Field column;
  const config::Table* parent = nullptr;
  ShownColumn parent_key;  // It gives the key's type, and those that it was widened from.

  // Returns nothing if the user cannot see the column, or no delivery has been loaded. It fails
  // with a usage error if the table has no such column, or the parent has left varve.toml.
  static Result<std::optional<ForeignKey>> of(Scope& scope, const Versions& child,
                                              const std::string& column,
                                              const config::TableName& parent);

  // Returns SQL for the column's value as a key of the parent. That is NULL if the key's type
  // cannot hold the value exactly.
  [[nodiscard]] std::string key_sql() const;
};

}  // namespace varve::query
