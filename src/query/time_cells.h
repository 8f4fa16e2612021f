// Making a point-in-time join linear where a key has many versions.
//
// A hash join on the key alone pairs each row with every version of its key. So time is cut into
// cells, at several levels that are each 64 times as wide as the last. A period belongs to the
// narrowest cell that holds all of it, and one key has few periods in any cell. An instant lies in
// one cell of each level, and the join asks for those beside the key.
#pragma once

#include <string>
#include <string_view>

namespace varve::query {

// These return SQL for a period's cell, and for the list of an instant's cells.
std::string cell_sql(std::string_view from, std::string_view to);
std::string cells_sql(std::string_view instant);

}  // namespace varve::query
