// `t__history` as a plain Delta table, for other engines.
#pragma once

#include <vector>

#include "history/table.h"
#include "history/upkeep/place.h"

namespace varve::history {

struct Published {
  uint64_t rows = 0;
  bool changed = false;
  std::vector<std::string> replaced;  // URLs.
};

// Replaces what the place holds in one commit, and then deletes the old
// files, so that the folder also reads as plain Parquet. Refuses a place that holds anything else.
// The history records the place first, for an erasure's receipt.
Result<Published> publish(const Workspace& workspace, const config::Table& settings,
                          const Place& place, bool plan);

}  // namespace varve::history
