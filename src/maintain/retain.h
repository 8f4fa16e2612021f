// Retention: dropping the versions that ended before a horizon.
#pragma once

#include "table/table.h"

namespace varve::maintain {

// Returns how many versions drop_expired would drop. It changes nothing.
Result<uint64_t> count_expired(const table::Table& table, Instant horizon);

// Drops, at every system time, each version that ended or was withdrawn at or before `horizon`, and
// the events that only those rest on. It spares the versions that a mark needs. Commits a load
// unless there is nothing to drop. Returns the number of versions; their bytes go at a later
// clean-up.
Result<uint64_t> drop_expired(table::Table& table, Instant horizon, Instant now);

}  // namespace varve::maintain
