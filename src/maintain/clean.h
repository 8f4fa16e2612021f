// Deleting the data files that a table no longer names, beside running readers and writers.
#pragma once

#include <functional>
#include <vector>

#include "table/removal.h"

namespace varve::maintain {

// A file is kept this long for readers after it is replaced, and for its writer before the commit.
inline constexpr Duration kDefaultGrace = kDay;

// Returns the files that the table does not name, and has not named within `grace`. It changes
// nothing.
Result<std::vector<store::ObjectInfo>> find_orphans(const table::Table& table, Duration grace);

// Does the same for any Delta table. `objects` must list its folder, and be no older than
// `snapshot`.
Result<std::vector<store::ObjectInfo>> orphans_among(
    std::vector<store::ObjectInfo> objects, const std::function<bool(std::string_view)>& is_data,
    const delta::Log& log, const delta::Snapshot& snapshot, Duration grace);

// Deletes the files that find_orphans() finds, and returns them. It first commits a cutoff, which
// makes any writer whose files may be among them start over, so even a grace of 0 loses nothing: it
// only fails running queries.
Result<std::vector<store::ObjectInfo>> clean_up(table::Table& table, Duration grace);

// Commits the cutoff as clean_up() does, but deletes nothing.
Status commit_cutoff(table::Table& table, Duration grace);

}  // namespace varve::maintain
