// One entity of a table, as a user names it: by the values of some columns.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "history/identity.h"
#include "history/table.h"

namespace varve::history {

// A value in its plain spelling, as a cell (base/row.h). Nothing if it is not one of this type.
std::optional<std::string> parse_cell(Type type, std::string_view text);

// The same value in another type, which need not be a wider one. Nothing if that cannot hold it.
std::optional<std::string> convert_cell(std::string_view cell, Type from, Type to);

// By stored column id: which of some named columns it holds values of, and in what type.
using StoredPositions = std::vector<std::optional<std::pair<size_t, Type>>>;
StoredPositions stored_positions(std::span<const Shape> shapes, const ColumnLives& lives,
                                 std::span<const Column> columns);

class Entity {
 public:
  // `given` must name each key column once; for a table with no key, any of its columns. An empty
  // value is NULL.
  static Result<Entity> named(const Table& table, const config::Table& settings,
                              const config::Named<std::string>& given);

  // The identifying columns, with today's types and ids that count from 0.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  // Their values, as a row of cells.
  [[nodiscard]] std::string_view row() const { return row_; }

  // Which of columns() goes by this name, or once did.
  [[nodiscard]] std::optional<size_t> position(std::string_view name) const;

  // All of columns() that have ever had this name, which is what it may stand for in an old file.
  [[nodiscard]] std::vector<size_t> positions_ever(std::string_view name) const;

  // Whether a cell is the entity's value for a column. It may be of a type that the column once
  // had.
  [[nodiscard]] bool has_value(size_t position, Type type, std::string_view cell) const;

  // How many of its values are not NULL.
  [[nodiscard]] size_t value_count() const { return value_count_; }

  // Whether a stored row of any shape is the entity's.
  [[nodiscard]] bool owns(std::string_view values) const;

  // The key hashes that it has had in the table's shapes.
  [[nodiscard]] std::vector<Hash128> key_hashes(std::span<const Shape> shapes) const;

  // Whether free text, such as an error's message, has each of its values as a whole word: as given
  // or as SQL shows it, and escaped or not.
  [[nodiscard]] bool is_mentioned_in(std::string_view text) const;

 private:
  Entity() = default;

  std::vector<Column> columns_;
  std::vector<ColumnLife> lives_;   // Of those.
  std::vector<std::string> texts_;  // As given.
  std::string row_;
  size_t value_count_ = 0;
  StoredPositions stored_;
};

}  // namespace varve::history
