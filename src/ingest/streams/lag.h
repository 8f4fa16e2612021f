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
  std::string table;  // "source/table"; empty if it feeds none.
  Duration lag = 0;   // Of its slowest task. It grows with the clock once nothing reads.
  bool running = false;
};

// One for each dataset that has run continuously, in order of name.
Result<std::vector<StreamLag>> stream_lags(store::ObjectStore& history, Instant now);

}  // namespace varve::ingest
