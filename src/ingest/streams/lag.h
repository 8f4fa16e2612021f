// How far the continuous datasets are behind their sources.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "store/object_store.h"

namespace varve::ingest {

struct StreamLag {
  std::string dataset;
  std::string table;  // It is "source/table", or empty if the dataset feeds no table.
  // It is the lag of the slowest task, and grows with the clock once nothing reads.
  Duration lag = 0;
  bool running = false;
};

// Returns the lag of each dataset that has run continuously, in order of name.
Result<std::vector<StreamLag>> stream_lags(store::ObjectStore& history, Instant now);

}  // namespace varve::ingest
