// A table's columns and the meaning of its rows, as they stood from some load on.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "config/table.h"
#include "history/column.h"

namespace varve::history {

// For each name that a table's files go by, the columns of those files: first ids, ascending.
using Layouts = std::map<std::string, std::vector<ColumnId>>;

struct Shape {
  Instant since = 0;
  std::vector<TableColumn> columns;  // In the order that SQL shows.
  Layouts layouts;
  config::Meaning meaning;

  // From each former name or alias of an excluded column, folded, to its name. Set at the commit.
  std::map<std::string, std::string> excluded_names;

  // By name, ignoring case and outer spaces. Null if there is none.
  [[nodiscard]] const TableColumn* find(std::string_view name) const;
};

// What a table looks like before its first load: the key and the declared columns.
Shape declared_shape(const config::Table& table);

std::string shapes_to_json(std::span<const Shape> shapes);

// Shapes of format 1 have no identities, and get those that their ids and names imply.
Result<std::vector<Shape>> shapes_from_json(std::string_view text);

}  // namespace varve::history
