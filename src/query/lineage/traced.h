// A query or a FROM clause, with the inputs of its columns and of its rows; and DuckDB's rules for
// what a name means there.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/lineage/input.h"

namespace varve::query::lineage {

bool same_name(std::string_view a, std::string_view b);

struct OutputColumn {
  std::string name;
  Inputs inputs;

  // In a FROM clause, these say what may qualify the column, and whether something must, as after
  // USING.
  std::string schema;
  std::string table;
  bool needs_table = false;
};

struct Traced {
  std::vector<OutputColumn> columns;
  Inputs rows;    // These inputs decide which rows there are.
  Inputs tables;  // These are the tables that the rows come from. Each input's column is kAllRows.

  // If this is not empty, there are further columns that could not be followed, and positions mean
  // nothing.
  Inputs untraced;

  // Returns the inputs of the first column that has this name and needs no table. Failing that, it
  // returns the untraced inputs, or null if there are none.
  [[nodiscard]] const Inputs* find(std::string_view name) const;

  // Takes on all of `other` but its columns.
  void absorb(const Traced& other);

  // Renames the first columns.
  void rename(std::span<const std::string> names);
  void qualify(const std::string& schema, const std::string& table);

  // Returns the same rows, with columns that cannot be followed.
  [[nodiscard]] Traced obscured(const std::string& cause) const;
};

// `type` is DuckDB's: INNER, LEFT, RIGHT, FULL, SEMI or ANTI. `shared` are the columns of USING.
Traced joined(Traced left, Traced right, std::string_view type,
              std::span<const std::string> shared);

// `type` is DuckDB's: UNION, UNION_BY_NAME, INTERSECT or EXCEPT.
Traced combined(Traced left, const Traced& right, std::string_view type, bool keeps_duplicates);

// What an expression can name.
struct Frame {
  const Frame* outer = nullptr;
  const Traced* from = nullptr;
  const Traced* selected = nullptr;     // It supplies aliases, which a column of `from` hides.
  std::vector<std::string> parameters;  // These are a lambda's parameters.
  std::vector<std::pair<std::string, Traced>> ctes;

  // Returns the inputs of a name such as t.column.member, or nothing if the name is not found here.
  [[nodiscard]] std::optional<Inputs> resolve(std::span<const std::string> parts) const;

  [[nodiscard]] const Traced* cte(std::string_view name) const;

  // Returns the nearest FROM clause.
  [[nodiscard]] const Traced& rows() const { return from != nullptr ? *from : outer->rows(); }
};

}  // namespace varve::query::lineage
