// A load of a snapshot table that is too large for one machine, as tasks that each have one range
// of the keys' hashes.
//
// Every task reads all of each file, so records have their true numbers and no rows are shuffled.
// It parses, indexes and writes only its own. The guards, the file's spelling and its columns
// depend on the whole delivery, so they are judged here from the tasks' results. Where that
// overturns what a task assumed, the round is run again on new requests. Then there is one commit.
#pragma once

#include <span>

#include "load/commit.h"

namespace varve::load {

// Returns how many ranges suit a table with these files. It is a power of two, so that it seldom
// changes and the tasks' cached indexes stay useful.
uint32_t ranges_for(const config::Table& settings, std::span<const lake::File> files);

// Returns how many of the pending deliveries to take in one load.
size_t split_batch_size(std::span<const Delivery> pending, uint32_t ranges);

// Loads and commits `deliveries` through `request.split`.
Result<LoadReport> load_split(const table::Workspace& workspace, const config::Table& settings,
                              table::Table& table, const LoadRequest& request,
                              std::span<const Delivery> deliveries);

}  // namespace varve::load
