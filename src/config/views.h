// The [views."schema/name"] sections of varve.toml.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"

namespace varve::config {

struct View {
  TableName name;
  std::string file;  // `file` and `line` say where the view's section is in the settings.
  uint64_t line = 0;
  std::string sql;  // It is checked when it is used, since its tables' columns come from the lake.
};

// Returns the views in order of name. It refuses a name that a table, another view or Varve itself
// has in SQL.
Result<std::vector<View>> read_views(Section section, std::span<const Table> tables);

}  // namespace varve::config
