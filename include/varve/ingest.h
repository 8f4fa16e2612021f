// What Project::ingest takes and gives.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "varve/error.h"
#include "varve/run.h"

#pragma GCC visibility push(default)
namespace varve {

struct IngestRequest {
  std::string dataset;  // This is the dataset's file. A redrive may give its name instead.
  bool plan = false;    // The dataset is checked and its tasks are counted, and nothing is written.
  bool redrive = false;  // Failed tasks run again, each from its checkpoint.
  bool on_spark = false;
  std::string master;  // This is Spark's, for `on_spark` or for a dataset that has a mapper.

  // If `shares` is not 0, only the planned tasks whose number leaves the remainder `share` are run,
  // and nothing is loaded. Spark's executors divide the work so.
  uint64_t share = 0;
  uint64_t shares = 0;

  // This is called after each load, from any thread. A stream loads many times. It may be empty.
  std::function<void(const RunReport&)> loaded;
};

// These count all that the dataset has done, in every process and every call.
struct TaskTotals {
  uint64_t tasks = 0;
  uint64_t pending = 0;
  uint64_t running = 0;
  uint64_t completed = 0;
  uint64_t errored = 0;
  uint64_t records = 0;
  uint64_t skipped = 0;
  uint64_t error_records = 0;
  uint64_t bytes = 0;
};

struct TaskFailure {
  std::string task;
  Error error;
};

struct IngestReport {
  std::string dataset;
  std::string table;  // It is empty if the dataset feeds none.
  TaskTotals totals;
  uint64_t new_records = 0;  // These three count what happened during this call.
  uint64_t new_skipped = 0;
  uint64_t new_error_records = 0;
  std::vector<TaskFailure> failures;
  std::string errors_url;         // The error records are kept here.
  bool is_unfinished = false;     // A stop came before the end of a dataset that has one.
  bool is_held_back = false;      // The table loads only once every task has completed.
  bool had_refusals = false;      // One of the loads refused a delivery.
  std::optional<RunReport> load;  // This is the last load.
};

}  // namespace varve
#pragma GCC visibility pop
