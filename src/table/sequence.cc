#include "table/sequence.h"

#include <algorithm>

namespace varve::table {

Sequence::Sequence(const SchemaVersion& schema) {
  for (const std::string& name : schema.semantics.sequence) {
    const TableColumn* column = schema.find(name);
    if (column == nullptr || std::ranges::contains(columns_, column->id, &Column::id)) continue;
    columns_.push_back(*column);
    stored_.append_range(column->forms());
  }
  std::ranges::sort(stored_, {}, &Column::id);
}

int Sequence::compare(std::string_view a, std::string_view b) const {
  for (const TableColumn& column : columns_) {
    const auto x = column.find_in(a), y = column.find_in(b);
    FixedCell rooms[2];
    const int order = x && y ? compare_cells(column.type, column.from_stored(*x, rooms[0]),
                                             column.from_stored(*y, rooms[1]))
                             : static_cast<int>(x.has_value()) - static_cast<int>(y.has_value());
    if (order != 0) return order;
  }
  return 0;
}

bool Sequence::is_in(std::string_view row) const {
  return !columns_.empty() && columns_.front().find_in(row);
}

}  // namespace varve::table
