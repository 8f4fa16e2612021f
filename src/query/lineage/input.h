// What a derived column is made from.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace varve::query::lineage {

// Stands for a table's rows as such, which is what count(*) reads.
inline constexpr std::string_view kAllRows = "*";

struct ColumnName {
  std::string table;  // It names a table or view, as "source/table".
  std::string column;

  [[nodiscard]] std::string text() const { return column.empty() ? table : table + "." + column; }
  auto operator<=>(const ColumnName&) const = default;
};

enum class Kind : uint8_t {
  // With these three, the input's values reach the column. Along a path, each overrides those
  // listed before it.
  Identity,
  Transformation,
  Aggregation,

  // With these, the input decides which rows reach the result, or which go together.
  Join,
  Filter,
  Grouping,
  Window,
  Sort,

  Constant,  // There is no input.
  Unknown,   // It may or may not be an input. With no table, anything may be.
};

std::string_view kind_name(Kind kind);
constexpr bool carries_values(Kind kind) { return kind < Kind::Join || kind > Kind::Sort; }

struct Input {
  ColumnName source;
  Kind kind = Kind::Identity;
  // It holds the SQL on the way, from the column back to the source.
  std::vector<std::string> steps;

  [[nodiscard]] std::string transformation() const;

  // Tells whether it stands for every column of its table.
  [[nodiscard]] bool means_any_column() const {
    return kind == Kind::Unknown && source.column == kAllRows;
  }
};

// No two have the same source and kind.
using Inputs = std::vector<Input>;

// Adds `more`, as seen through further steps of this kind.
void add(Inputs& inputs, std::span<const Input> more, Kind kind = Kind::Identity,
         std::span<const std::string> steps = {});

Input unknown(std::string cause);

}  // namespace varve::query::lineage
