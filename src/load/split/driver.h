// A load of a keyed table that is too large for one machine. It has two stages of tasks.
//
// In the first, each task reads a piece of a file and routes its records by the hashes of their
// keys (route.h). In the second, each task has one range of those hashes, and parses, indexes and
// writes its records as any load does. The guards, a file's spelling, its columns and its count of
// bad records depend on the whole delivery, so they are judged here from the tasks' results. Where
// that overturns what a task assumed, the second stage is run again on the same records. Then there
// is one commit.
#pragma once

#include <span>

#include "load/commit.h"

namespace varve::load {

// Returns how many ranges suit a table with these files. It is a power of two, so that it seldom
// changes and the tasks' cached indexes stay useful.
uint32_t ranges_for(const config::Table& settings, std::span<const lake::File> files);

// Returns how many of the pending deliveries to take in one load.
size_t split_batch_size(std::span<const Delivery> pending, uint32_t ranges);

struct SplitJob {
  const table::Workspace& workspace;
  const config::Table& settings;
  table::Table& table;
  const LoadRequest& request;
  const Plan& plan;
  const std::map<std::string, std::string>& checksums;  // The plan needed these.
};

// Loads and commits the first `count` pending deliveries, through `request.split`.
Result<LoadReport> load_split(const SplitJob& job, size_t count);

// Says why a keyed table cannot be split, or returns an empty text if it can.
std::string_view obstacle_to_split(const config::Table& settings);

}  // namespace varve::load
