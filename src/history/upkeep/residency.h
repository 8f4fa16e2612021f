// Keeping a table with `regions` inside them.
#pragma once

#include <string>
#include <string_view>

#include "history/workspace.h"

namespace varve::history {

// Where this process runs: VARVE_REGION, AWS_REGION or AWS_DEFAULT_REGION, or else the `region` of
// a history in a folder. Empty if none is set.
std::string caller_region(const config::Config& config);

bool allows_region(const config::Table& table, std::string_view region);

// These fail with `residency` for a region that the table does not list, or one that is not known.
// They do nothing, and no I/O, for a table without `regions`.

// This process, which is all that a query needs.
Status check_caller(const config::Config& config, const config::Table& table);

// A place: in its stated region, or else a bucket's own, or for a folder the caller's.
Status check_place(const config::Config& config, const config::Table& table,
                   const store::Location& place, store::ObjectStore& store);

// This process, the lake and the history: call it before anything of the table is written.
Status check_residency(const Workspace& workspace, const config::Table& table);

}  // namespace varve::history
