// The local engine: claims a dataset's tasks and runs them on threads.
#pragma once

#include <functional>

#include "ingest/board.h"

namespace varve::ingest {

struct Schedule {
  const Dataset& dataset;
  Connector& connector;
  Board& board;
  tasks::Stop& stop;  // Requested here too, when the ledger or the lake fails.
  Share share;
  std::optional<Duration> plan_in;  // From the first plan, which the caller has made.

  // Told how many tasks have ended here, each time one does. From several threads.
  std::function<void(uint64_t ended)> progress;
};

// Returns once every task of the share is COMPLETED or ERRORED, here or in another process, or
// once a stop is requested. All that was handed over has then landed.
Status run_tasks(const Schedule& schedule);

}  // namespace varve::ingest
