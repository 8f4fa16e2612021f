// `t__history` as a plain Delta table, for other engines.
#pragma once

#include <vector>

#include "table/place.h"
#include "table/table.h"

namespace varve::publish {

struct Published {
  uint64_t rows = 0;
  bool changed = false;
  std::vector<std::string> replaced;  // These are the URLs of the files that were replaced.
};

// Replaces what the place holds in one commit, and then deletes the old
// files, so that the folder also reads as plain Parquet. Refuses a place that holds anything else.
// The history records the place first, for an erasure's receipt.
Result<Published> publish(const table::Workspace& workspace, const config::Table& settings,
                          const table::Place& place, bool plan);

}  // namespace varve::publish
