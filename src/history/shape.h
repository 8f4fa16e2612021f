// A table's columns and the meaning of its rows, as they stood from some load on.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/row.h"
#include "base/time.h"
#include "config/table.h"

namespace varve::history {

struct Shape {
  Instant since = 0;
  std::vector<Column> columns;                           // In the order that SQL shows.
  std::map<std::string, std::vector<ColumnId>> layouts;  // For each table name, its files' columns.
  config::Meaning meaning;

  // By name, ignoring case and outer spaces. Null if there is none.
  [[nodiscard]] const Column* find(std::string_view name) const;
};

// What a table looks like before its first load: the key and the declared columns.
Shape declared_shape(const config::Table& table);

// The first setting under which `table` would give the stored rows another meaning, if any.
std::optional<std::string> changed_meaning(const Shape& shape, const config::Table& table);

std::string shapes_to_json(std::span<const Shape> shapes);
Result<std::vector<Shape>> shapes_from_json(std::string_view text);

}  // namespace varve::history
