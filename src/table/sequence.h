// The order that a table's `sequence` columns give to its events.
#pragma once

#include <string_view>
#include <vector>

#include "table/schema_version.h"

namespace varve::table {

class Sequence {
 public:
  explicit Sequence(const SchemaVersion& schema);

  // Compares two rows (base/row.h), as compare_cells does. A row with no sequence comes first.
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const;

  [[nodiscard]] bool is_in(std::string_view row) const;

  // Returns every form of the columns, in order of id.
  [[nodiscard]] const std::vector<Column>& stored() const { return stored_; }

 private:
  std::vector<TableColumn> columns_;
  std::vector<Column> stored_;
};

}  // namespace varve::table
