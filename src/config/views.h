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
  uint64_t line = 0;  // Of its section.
  std::string sql;    // Checked when it is used, since its tables' columns come from the lake.
};

// In order of name. Refuses a name that a table, another view or Varve itself has in SQL.
Result<std::vector<View>> read_views(Section section, std::span<const Table> tables);

}  // namespace varve::config
