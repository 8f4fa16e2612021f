// Choosing whether a point-in-time join goes by cells of time (query/time_cells.h).
#pragma once

#include "table/table.h"

namespace varve::query {

// Tells whether some key may have so many versions that cells are worth their cost. With
// `over_system_time`, those that are no longer believed count too.
Result<bool> has_long_lives(const table::Table& table, bool over_system_time);

}  // namespace varve::query
