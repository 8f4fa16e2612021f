// The local engine: claims a dataset's tasks and runs them on threads.
#pragma once

#include <functional>

#include "ingest/coordinator.h"

namespace varve::ingest {

struct Schedule {
  const Dataset& dataset;
  Connector& connector;
  TaskCoordinator& coordinator;
  std::stop_source stop;  // The scheduler requests a stop too, if the ledger or the lake fails.
  TaskSubset subset;
  std::optional<Duration> plan_in;  // It comes from the first plan, which the caller has made.

  // Each time that a task ends here, it is told how many have. It is called from several threads.
  std::function<void(uint64_t ended)> progress;
};

// Returns once every task of the subset is COMPLETED or ERRORED, here or in another process, or
// once a stop is requested. All that was handed over has then landed.
Status run_tasks(const Schedule& schedule);

}  // namespace varve::ingest
