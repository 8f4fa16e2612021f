// Bringing one table's history up to date with the lake.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "load/plan.h"
#include "load/timeline.h"
#include "table/notes.h"
#include "table/workspace.h"
#include "varve/run.h"

namespace varve::load {

// How to run a load as tasks that each have a range of the keys: see load/split/driver.h.
struct Split {
  using Texts = Result<std::vector<std::string>>;

  uint32_t ranges = 1;

  // Runs route_piece with each of the requests, and gives the results in the same order. The frames
  // take the place of any earlier ones.
  std::function<Texts(std::span<const std::string> requests)> route;

  // Runs load_table for each range with its request, and gives the results in order. A task's input
  // is `round`, and then its frames.
  std::function<Texts(std::span<const std::string> requests, const std::string& round)> run;
};

struct LoadRequest {
  Decisions decisions;
  bool plan = false;  // If it is set, the load does all the work but writes nothing.
  bool replayed = false;
  std::string run;   // The commits of one command share this id.
  std::string user;  // If it is empty, the user is whoever runs this process.
  std::string reason;

  // Only some deliveries' files are given, so what the last run found of the others stands.
  bool partial = false;

  // Once the deliveries in memory take more than this, they are committed, and the rest go into
  // later loads. A rebuild or a plan is never divided.
  uint64_t batch_bytes = uint64_t{512} << 20;

  Split split;
  // If it is set, this is the task of one range, which commits nothing. Its input is the file that
  // is this process's standard input.
  std::string range_request;

  // It is told the bytes read and the bytes to read, and is called from several threads.
  std::function<void(const config::TableName&, uint64_t done, uint64_t total)> progress;
};

struct LoadReport {
  config::TableName table;
  std::optional<Instant> system_time;  // It is the time of the last commit, if there was one.
  uint64_t deliveries = 0;             // It counts the deliveries that were loaded.
  uint64_t corrections = 0;            // It counts those of them that replaced earlier files.
  uint64_t withdrawn = 0;
  Counts counts;
  uint64_t skipped = 0;  // It counts the records that skip_rows dropped.
  uint64_t erased = 0;   // It counts the records that erasures held back.
  // It counts the bad values and records that were let by, which are now in varve.errors.
  uint64_t faults = 0;
  std::optional<SplitReading> split;
  std::vector<std::string> files;
  std::vector<std::string> files_with_erased;
  // Each is a phrase that describes a rename, a widening or a takeover.
  std::vector<std::string> alterations;
  std::set<Instant> restated;  // It has the same meaning as in CommitDetail.
  std::vector<table::Refusal> refusals;
  std::vector<Error> warnings;
  std::vector<std::string> notices;
  std::string range_result;  // A task of a split load returns its RangeResult here, as JSON.

  // It says why the table is not up to date, apart from its refusals. Earlier commits stand.
  Status status;

  // Adds the commits and counts of a load that came before this one.
  void follow(const LoadReport& earlier);
};

// Loads what is pending of `files`, which are the table's in the lake under all of its names. It is
// safe beside other writers. `report` has the commits that were made even after a failure.
Status load_table(const table::Workspace& workspace, const config::Table& settings,
                  table::Table& table, std::span<const lake::File> files,
                  const LoadRequest& request, LoadReport& report);

// Fails if the table's settings for its files have a value that no reader knows.
Status check_read_options(const config::Table& settings);

}  // namespace varve::load
