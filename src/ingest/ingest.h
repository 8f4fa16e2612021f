// `varve ingest`: running a dataset's tasks, and loading the table that they feed.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "history/run.h"
#include "ingest/board.h"

namespace varve::ingest {

struct Request {
  bool plan = false;     // Check the dataset and count its tasks, and write nothing.
  bool redrive = false;  // ERRORED tasks run again.
  bool on_spark = false;
  std::string master;

  // For a Spark executor: run just these tasks, which are planned already, and load nothing.
  std::optional<Share> share;

  history::LoadRequest load;

  // Each may be called from any thread.
  std::function<void(const Error&)> warn;
  std::function<void(const history::RunReport&)> loaded;  // After each load, the last included.
  std::function<void(uint64_t ended, uint64_t tasks)> progress;
};

struct Report {
  Totals before;  // Once planned.
  Totals after;
  std::vector<tasks::Task> errored;
  bool continuous = false;  // Only a stop ends it.
  bool held_back = false;   // Rows wait outside the lake for tasks that have not completed.
  std::string source_url;
  std::string errors_url;                  // Where the error records are.
  std::optional<history::RunReport> load;  // The last.

  // What landed meanwhile, from any process. A new round counts from nothing.
  [[nodiscard]] uint64_t records() const { return since(before.records, after.records); }
  [[nodiscard]] uint64_t errors() const { return since(before.errors, after.errors); }

 private:
  static uint64_t since(uint64_t then, uint64_t now) { return now >= then ? now - then : now; }
};

// A task's own failure is in the report.
Result<Report> ingest(const history::Workspace& workspace, const Dataset& dataset,
                      const Request& request, tasks::Stop& stop);

// The file that a dataset was last ingested from, given its name; or `name`, if that is a file.
Result<std::string> dataset_file(const history::Workspace& workspace, const std::string& name,
                                 const std::string& as_path);

}  // namespace varve::ingest
