// Bringing one table's history up to date with the lake.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/load/plan.h"
#include "history/load/timeline.h"
#include "history/notes.h"
#include "history/workspace.h"

namespace varve::history {

// How to run a load as tasks that each have a range of the keys: see load/split.h.
struct Split {
  uint32_t ranges = 1;

  // Runs load_table once with each of the terms, and gives the findings in the same order.
  std::function<Result<std::vector<std::string>>(std::span<const std::string> terms)> run;
};

struct LoadRequest {
  Decisions decisions;
  bool plan = false;  // Do all the work, and write nothing.
  bool replayed = false;
  std::string run;   // Shared by the commits of one command.
  std::string user;  // Empty: whoever runs this process.
  std::string reason;

  // Only some deliveries' files are given, so what the last run found of the others stands.
  bool partial = false;

  // Deliveries that hold more than this in memory are committed, and the rest follow.
  uint64_t batch_bytes = uint64_t{512} << 20;

  Split split;
  std::string terms;  // Makes this one task of a split load, which commits nothing.

  // Told of the bytes read and the bytes to read, from several threads.
  std::function<void(const config::TableName&, uint64_t done, uint64_t total)> progress;
};

struct LoadReport {
  config::TableName table;
  std::optional<Instant> system_time;  // Of the last commit, if there was one.
  uint64_t deliveries = 0;             // Loaded,
  uint64_t corrections = 0;            // of which these replaced earlier files.
  uint64_t withdrawn = 0;
  Counts counts;
  uint64_t skipped = 0;  // By skip_rows.
  uint64_t erased = 0;   // The records that erasures held back.
  uint64_t faults = 0;   // Bad values and records that were let by, now in varve.errors.
  std::vector<std::string> files;
  std::vector<std::string> files_with_erased;
  std::vector<std::string> alterations;  // Renames, widenings and takeovers, each as a phrase.
  std::vector<Refusal> refusals;
  std::vector<Error> warnings;
  std::vector<std::string> notices;
  std::string findings;  // Of a task that was given terms.

  // Why the table is not up to date, other than for its refusals. Earlier commits stand.
  Status status;

  // Adds the commits and counts of a load that came before this one.
  void follow(const LoadReport& earlier);
};

// `files` are the table's in the lake, under all of its names. Safe beside other writers.
LoadReport load_table(const Workspace& workspace, const config::Table& settings,
                      std::span<const lake::File> files, const LoadRequest& request);

}  // namespace varve::history
