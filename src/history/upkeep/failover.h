// Choosing the copy of a table that a query reads.
#pragma once

#include <functional>

#include "history/table.h"
#include "history/workspace.h"

namespace varve::history {

// A replica in the caller's region if it is current, and otherwise the primary. If the primary is
// down or has lost the table: the replica that is furthest on, after one call to `warn`. Fails if
// the table may not be read in the caller's region.
Result<Table> open_for_reading(const Workspace& workspace, const config::Table& settings,
                               const std::function<void(const Error&)>& warn);

}  // namespace varve::history
