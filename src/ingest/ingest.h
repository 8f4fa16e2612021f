// `varve ingest`: running a dataset's tasks, and loading the table that they feed.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ingest/coordinator.h"
#include "maintain/update.h"

namespace varve::ingest {

struct Request {
  // If it is set, the dataset is checked and its tasks are counted, but nothing is written.
  bool plan = false;
  bool redrive = false;  // ERRORED tasks run again.
  bool on_spark = false;
  std::string master;

  // A Spark executor sets this to run just these tasks, which are planned already, and load
  // nothing.
  std::optional<TaskSubset> subset;

  load::LoadRequest load;

  // Each may be called from any thread.
  std::function<void(const Error&)> warn;
  // It is called after each load, including the last.
  std::function<void(const maintain::UpdateReport&)> loaded;
  std::function<void(uint64_t ended, uint64_t tasks)> progress;
  // It is called every few seconds while a continuous dataset runs, with the tasks that have
  // failed.
  std::function<void(const std::vector<tasks::Task>&)> running;
};

struct Report {
  Totals before;  // These totals are taken just after planning.
  Totals after;
  std::vector<tasks::Task> errored;
  bool continuous = false;  // The dataset is continuous, so only a stop ends it.
  bool held_back = false;   // Rows wait outside the lake for tasks that have not completed.
  std::string source_url;
  std::string errors_url;                      // It says where the error records are.
  std::optional<maintain::UpdateReport> load;  // It is the report of the last load.

  // These count what landed during the call, from any process. A new round counts from zero.
  [[nodiscard]] uint64_t records() const { return since(before.records, after.records); }
  [[nodiscard]] uint64_t errors() const { return since(before.errors, after.errors); }

 private:
  static uint64_t since(uint64_t then, uint64_t now) { return now >= then ? now - then : now; }
};

// A task's own failure is in the report.
Result<Report> ingest(const table::Workspace& workspace, const Dataset& dataset,
                      const Request& request, const std::stop_token& stop);

// Returns `as_path` if that is a file, and otherwise the file that the dataset called `name` was
// last ingested from.
Result<std::string> dataset_file(const table::Workspace& workspace, const std::string& name,
                                 const std::string& as_path);

}  // namespace varve::ingest
