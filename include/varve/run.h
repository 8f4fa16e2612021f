// What Project::run, Project::watch and Project::check take and give.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "varve/error.h"
#include "varve/keep.h"
#include "varve/pull.h"
#include "varve/time.h"

#pragma GCC visibility push(default)
namespace varve {

struct TableDay {
  std::string table;
  Day day = 0;
};

// Has the work done by Apache Spark, whose spark-submit must be on PATH or under SPARK_HOME.
struct Spark {
  std::string master;  // If it is empty, Spark's own settings decide.
  uint32_t split = 0;  // So many tasks share a keyed table's rows. 0 goes by the table's size.
};

struct RunRequest {
  std::vector<std::string> tables;  // If none is named, all are loaded.
  bool plan = false;                // Everything is read and checked, and nothing is written.
  bool rebuild = false;             // Loaded files are read again, under today's settings.
  std::string reason;               // It is kept in varve.commits.
  std::vector<TableDay> accept;     // These days load even if a guard refuses them.
  std::vector<TableDay> withdraw;   // These days count as never delivered.

  // This names a file whose lines each have a lake file, a tab, and the time that it arrived. An
  // empty history is then built as if Varve had run at each of those times.
  std::string replay;

  std::optional<Spark> spark;
  bool pull = false;  // The tables' sources are pulled first.
};

struct Refusal {
  Instant delivery = 0;        // This is the delivery's valid time.
  Error error;                 // This is its first fault.
  std::vector<Error> further;  // These are its others. At most 100 faults are listed in all.
};

// What a load that was split among Spark's tasks took from the lake.
struct SplitReading {
  uint32_t ranges = 0;
  uint64_t file_bytes = 0;  // This is the size of the files that it had to read.
  uint64_t bytes_read = 0;  // The store counted so many, in the tasks whose results were used.
};

struct TableReport {
  std::string table;
  std::optional<Instant> system_time;  // It is that of the last commit, if there was one.
  uint64_t deliveries = 0;             // These were loaded.
  uint64_t corrections = 0;            // So many of those replaced earlier files.
  uint64_t withdrawn = 0;
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
  uint64_t skipped = 0;  // `skip_rows` left these records out.
  uint64_t erased = 0;   // Erasures held these records back.
  uint64_t faults = 0;   // These bad values and records were let by, and are in varve.errors.
  std::vector<std::string> files;
  std::vector<std::string> alterations;  // Each phrase tells of a rename, widening or takeover.
  std::vector<Refusal> refusals;
  std::vector<Error> warnings;
  std::vector<std::string> notices;
  Status status;  // If the table failed, the commits that are counted here still stand.
  std::optional<SplitReading> split;
};

struct RunReport {
  std::string run;  // The run's commits have this id in varve.commits.
  bool plan = false;
  std::vector<TableReport> tables;
  std::vector<Error> strays;          // These files are misnamed, and were not loaded.
  std::vector<std::string> unlisted;  // These tables are in the lake, but not in the settings.
  std::vector<ReplicaCopy> copies;    // A copy that failed is a warning, and fails no table.
  std::optional<PullReport> pull;     // It is set if the sources were pulled.
  std::vector<Refreshed> published;   // A place that failed is a warning too.

  // Tells whether every table is up to date, with nothing refused.
  [[nodiscard]] bool ok() const;

  // Returns the gravest failure of any table or source. A refusal is not one.
  [[nodiscard]] Status status() const;

  // Returns what `varve run --json` prints.
  [[nodiscard]] std::string json() const;
};

struct WatchRequest {
  std::vector<std::string> tables;  // If none is named, all are watched.
  std::string reason;
  Duration interval = 0;  // It looks at the lake this often. 0 means 1s, or 10s on S3.

  // These are called on the caller's thread, and may be empty. A failure that goes on is told once.
  std::function<void(std::string_view lake, Duration interval)> started;
  std::function<void(const RunReport&)> loaded;
  std::function<void(const Error&)> failed;

  // The sources are pulled too, at each `interval`. If that is 0, servers are asked once a minute.
  bool pull = false;
};

struct CheckReport {
  RunReport plan;                               // This is what a run would do.
  uint64_t orphans = 0;                         // So many rows break `references`.
  std::vector<Error> first_orphans;             // These are the first few, for each reference.
  std::vector<Error> faults;                    // These are in the SQL of the settings.
  std::vector<Error> warnings;                  // These may come right once more is loaded.
  std::vector<std::string> unlisted_histories;  // No table uses these, so they can be dropped.
};

}  // namespace varve
#pragma GCC visibility pop
