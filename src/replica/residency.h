// Keeping the data of a table that has `regions` within those regions.
#pragma once

#include <string>
#include <string_view>

#include "table/place.h"
#include "table/workspace.h"

namespace varve::replica {

// Returns the region that this process runs in, from VARVE_REGION, AWS_REGION or
// AWS_DEFAULT_REGION, or else the `region` of a history in a folder. It is empty if none is set.
std::string caller_region(const config::Config& config);

bool allows_region(const config::Table& table, std::string_view region);

// These fail with `residency` for a region that the table does not list, or one that is not known.
// They do nothing, and no I/O, for a table without `regions`.

// Checks this process, which is all that a query needs.
Status check_caller(const config::Config& config, const config::Table& table);

// Checks a place by its stated region. If it has none, a bucket's own region is used, or for a
// folder the caller's.
Status check_place(const config::Config& config, const config::Table& table,
                   const store::Location& place, store::ObjectStore& store);

// Checks this process, the lake and the history. Call it before anything of the table is written.
Status check_residency(const table::Workspace& workspace, const config::Table& table);

// Fails if the place overlaps one of the workspace's own, or if it or this process is outside the
// table's regions.
Status check_destination(const table::Workspace& workspace, const config::Table& table,
                         const table::Place& place);

}  // namespace varve::replica
