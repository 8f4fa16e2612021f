// One entity of a table, as a user names it: by the values of some columns.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "table/identity.h"
#include "table/table.h"

namespace varve::table {

// Converts a value in its plain spelling to a cell (base/row.h). It returns nothing if the text is
// not a value of this type.
std::optional<std::string> parse_cell(Type type, std::string_view text);

// Returns the same value in another type, which need not be wider, or nothing if that type cannot
// hold it.
std::optional<std::string> convert_cell(std::string_view cell, Type from, Type to);

// For each stored column id, this gives the position of the named column whose values it holds, if
// any, and the type in which it holds them.
using StoredPositions = std::vector<std::optional<std::pair<size_t, Type>>>;
StoredPositions stored_positions(std::span<const SchemaVersion> schemas, const ColumnLives& lives,
                                 std::span<const Column> columns);

class Entity {
 public:
  // `given` must name each key column once. If the table has no key, it may name any of its
  // columns. An empty value is NULL.
  static Result<Entity> named(const Table& table, const config::Table& settings,
                              const config::Named<std::string>& given);

  // Returns the identifying columns, with today's types and ids that count from 0.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  // Returns the entity's values for those columns, as a row of cells.
  [[nodiscard]] std::string_view row() const { return row_; }

  // Returns the position in columns() of the column that has this name, or once had it.
  [[nodiscard]] std::optional<size_t> position(std::string_view name) const;

  // Returns the position of every column that has ever had this name. In an old file the name may
  // mean any of them.
  [[nodiscard]] std::vector<size_t> positions_ever(std::string_view name) const;

  // Tells whether a cell is the entity's value for a column. The cell may be of a type that the
  // column once had.
  [[nodiscard]] bool has_value(size_t position, Type type, std::string_view cell) const;

  // Counts the entity's values that are not NULL.
  [[nodiscard]] size_t value_count() const { return value_count_; }

  // Tells whether a stored row of any schema version is the entity's.
  [[nodiscard]] bool owns(std::string_view values) const;

  // Returns the key hashes that the entity has had in the table's schema versions.
  [[nodiscard]] std::vector<Hash128> key_hashes(std::span<const SchemaVersion> schemas) const;

  // Tells whether free text, such as an error's message, has each of the entity's values as a whole
  // word: as given or as SQL shows it, and escaped or not.
  [[nodiscard]] bool is_mentioned_in(std::string_view text) const;

 private:
  Entity() = default;

  std::vector<Column> columns_;
  std::vector<ColumnLife> lives_;   // There is one for each of `columns_`.
  std::vector<std::string> texts_;  // These are the values as the user gave them.
  std::string row_;
  size_t value_count_ = 0;
  StoredPositions stored_;
};

}  // namespace varve::table
