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

struct Output {
  std::string name;
  Inputs inputs;

  // In a FROM clause: what may qualify it, and whether something must, as after USING.
  std::string schema;
  std::string table;
  bool needs_table = false;
};

struct Traced {
  std::vector<Output> columns;
  Inputs rows;    // What decides which rows there are.
  Inputs tables;  // Whose rows they are: each input's column is kAllRows.

  // Not empty if it has further columns, which could not be followed. Positions then mean nothing.
  Inputs untraced;

  // The first column that needs no table and has this name; else the untraced inputs, if any.
  [[nodiscard]] const Inputs* find(std::string_view name) const;

  // Takes on all of `other` but its columns.
  void absorb(const Traced& other);

  // Renames the first columns.
  void rename(std::span<const std::string> names);
  void qualify(const std::string& schema, const std::string& table);

  // The same rows, with columns that cannot be followed.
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
  const Traced* selected = nullptr;     // Its aliases, which a column of `from` hides.
  std::vector<std::string> parameters;  // Of a lambda.
  std::vector<std::pair<std::string, Traced>> ctes;

  // For a name such as t.column.member. Nothing if it is not here.
  [[nodiscard]] std::optional<Inputs> resolve(std::span<const std::string> parts) const;

  [[nodiscard]] const Traced* cte(std::string_view name) const;

  // The nearest FROM clause.
  [[nodiscard]] const Traced& rows() const { return from != nullptr ? *from : outer->rows(); }
};

}  // namespace varve::query::lineage
