// A load of a snapshot table that is too large for one machine, as tasks that each have one range
// of the keys' hashes.
//
// Every task reads all of each file, so records have their true numbers and no rows are shuffled.
// It parses, indexes and writes only its own. What takes all of a delivery to judge is judged here
// from the tasks' findings: the guards, how the file spells its values, and its columns. Where that
// overturns what a task assumed, the round is run again on new terms. Then there is one commit.
#pragma once

#include <span>

#include "history/load/commit.h"

namespace varve::history {

// How many ranges suit a table with these files: a power of two, so that it seldom changes and the
// tasks' cached indexes stay of use.
uint32_t ranges_for(const config::Table& settings, std::span<const lake::File> files);

// How many of the pending deliveries to take in one load.
size_t split_batch_size(std::span<const Delivery> pending, uint32_t ranges);

// Loads and commits `deliveries` through `request.split`.
Result<LoadReport> load_split(const Workspace& workspace, const config::Table& settings,
                              Table& table, const LoadRequest& request,
                              std::span<const Delivery> deliveries);

}  // namespace varve::history
