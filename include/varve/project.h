// Varve keeps a bitemporal history of the files in a data lake. This header is the way in:
//
//   auto project = varve::Project::open("path");
//   project->put({.file = "export.csv", .table = "acme/bonds"});
//   auto report = project->run();
//   auto answer = project->ask({.sql = "FROM acme.bonds"});
//
// Every call returns its failure as a value (varve/error.h), and none throws. The library prints
// nothing, handles no signal and keeps no settings outside a Project.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "varve/ask.h"
#include "varve/control.h"
#include "varve/error.h"
#include "varve/ingest.h"
#include "varve/keep.h"
#include "varve/lake.h"
#include "varve/pull.h"
#include "varve/run.h"

#pragma GCC visibility push(default)
namespace varve {

struct ProjectOptions {
  std::string settings_file = "varve.toml";  // It is relative to the project's folder.

  // Loads keep this many cores busy. 0 means all that the process and its cgroup may use.
  size_t threads = 0;

  // Loads and queries spill to $TMPDIR to stay near this many bytes. A load measures the whole
  // process, and takes at least 128 MB. 0 means no limit.
  uint64_t memory_limit = 0;

  // These are told of what does not fail a call, such as a replica that is out of reach. They are
  // called from any thread, and may be empty.
  std::function<void(const Error&)> warn;
  std::function<void(std::string_view)> notify;
};

// A varve.toml with its lake and its history.
//
// Copies are cheap, and share one pool of threads. Any number of threads and processes may work on
// the same history at once, since each change to a table is one atomic commit. Tables are named
// "source/table", and a relative path in a request starts from the project's folder. Give
// that folder as an absolute path if the process may change its own.
class Project {
 public:
  // Reads and checks the settings, and touches no storage. Open it again to see changed settings.
  static Result<Project> open(const std::string& folder, ProjectOptions options = {});

  // Samples a lake's files or a folder of exports, and writes the settings that they call for into
  // `folder`. It never overwrites a file.
  static Result<InitReport> init(const std::string& folder, const InitRequest& request,
                                 const Control& control = {});

  // Adds a file to the lake as the next version of its day. It adds nothing if the highest version
  // has the same bytes. The history changes only at the next run.
  [[nodiscard]] Result<PutReport> put(const PutRequest& request, const Control& control = {}) const;

  // Does what put() does for each new or changed file of the tables' sources. It fails only if
  // nothing could be started: a source that is down is in the report.
  [[nodiscard]] Result<PullReport> pull(const PullRequest& request = {},
                                        const Control& control = {}) const;

  // Brings the history up to date with the lake, does the upkeep that is due, and updates the
  // published tables and the replicas. It fails only if nothing could be started. A refused
  // delivery or a table's own failure is in the report, and the other tables load all the same.
  [[nodiscard]] Result<RunReport> run(const RunRequest& request = {},
                                      const Control& control = {}) const;

  // Runs again each time that a table's files change, until it is stopped. A stop lets the run in
  // hand finish. It fails only for a fault in the request, the settings or its first look at the
  // lake.
  [[nodiscard]] Status watch(const WatchRequest& request, const Control& control) const;

  // Holds the lake, the history and the settings against the rules, and changes nothing. With no
  // tables named, it checks them all, and the grants and views too.
  [[nodiscard]] Result<CheckReport> check(const std::vector<std::string>& tables = {},
                                          const Control& control = {}) const;

  // Brings a dataset's files or stream into the lake, and loads the table that it feeds. A stop is
  // no failure here: each task keeps its checkpoint, and the same call goes on from there.
  [[nodiscard]] Result<IngestReport> ingest(const IngestRequest& request,
                                            const Control& control = {}) const;

  // Runs SQL over the latest commit of each table that it names. A stop cancels the query for as
  // long as its rows are being read, and the error's code is then `cancelled`. Progress is
  // reported for as long too, so what the callback refers to must outlive the answer.
  [[nodiscard]] Result<Answer> ask(const Question& question, const Control& control = {}) const;

  // Removes one entity from all of a table's history, replicas and [[publish]] places, down to the
  // bytes, and keeps it from loading again. It cannot be undone, and a query that is running may
  // fail. Raw files are not changed, so the receipt names those that hold the entity. Once it has
  // begun, a stop cuts short only the search for those files.
  [[nodiscard]] Result<ErasureReceipt> erase(const Erasure& erasure,
                                             const Control& control = {}) const;

  // Lets an erased key load again, from the next delivery on. It brings no row back.
  [[nodiscard]] Result<LiftReceipt> lift(const Erasure& erasure, const Control& control = {}) const;

  // Merges small files, applies `retain`, and deletes the files that are no longer needed.
  [[nodiscard]] Result<Each<Compaction>> compact(const CompactRequest& request = {},
                                                 const Control& control = {}) const;

  // Reads every commit and every stored byte. Damage is a finding, and not a failure.
  [[nodiscard]] Result<Each<Verification>> verify(const VerifyRequest& request = {},
                                                  const Control& control = {}) const;

  // Moves loaded raw days out of the lake. A file is deleted only once its copy has been read back.
  [[nodiscard]] Result<Each<Archival>> archive(const ArchiveRequest& request,
                                               const Control& control = {}) const;

  // Copies history and raw files to the replicas, or back from one.
  [[nodiscard]] Result<std::vector<ReplicaCopy>> replicate(const ReplicateRequest& request = {},
                                                           const Control& control = {}) const;

  // Writes a table's history as a plain Delta table for other engines, in one commit.
  [[nodiscard]] Result<Publication> publish(const PublishRequest& request,
                                            const Control& control = {}) const;

  // Gives a name to each table's last commit and each view's SQL, for good. A Viewpoint can then
  // ask as of it.
  [[nodiscard]] Result<MarkReceipt> mark(const MarkRequest& request,
                                         const Control& control = {}) const;

  // Deletes a history that the settings no longer list, from the replicas too.
  [[nodiscard]] Result<DropReceipt> drop(const DropRequest& request,
                                         const Control& control = {}) const;

  // Puts `${NAME}` wherever the text shows a value that the settings took from the environment.
  // Errors and warnings come that way already. Use this before you log a URL from a report.
  [[nodiscard]] std::string conceal(std::string_view text) const;

  // Only Varve's own code can look into this.
  class State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  explicit Project(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace varve
#pragma GCC visibility pop
