// What a source must do to be ingested: name its tasks, and read one. Claiming tasks, retrying,
// the handler, landing exactly once and loading are done for it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/parallel.h"
#include "ingest/dataset.h"
#include "table/workspace.h"
#include "tasks/ledger.h"

namespace varve::ingest {

class Row;
class Speller;

// Where a record came from. It lands as the members in base/origin.h; empty ones are left out.
struct Origin {
  std::string_view uri;
  std::string_view offset;
  std::string_view id;
  std::optional<Instant> time;
  // It is the offset just past the record, and is used only in error records.
  std::string_view end;

  // These are more members for the row, as JSON text such as `"_origin_op":"REMOVE"`. A handler
  // cannot drop them.
  std::string_view members;

  // Adds the origin to a row, in the form that handlers and error records get.
  void describe(Row& row) const;
};

// Returns the error with which a bad record fails a snapshot's task.
Error spoils_snapshot(Error why, const Origin& origin);

// One attempt at one task, on one thread. A failure of any call here ends the attempt: return it.
//
// Records take effect together with the next checkpoint, or not at all. So each is in the lake
// exactly once, as long as the task goes on from its last checkpoint.
class TaskRun {
 public:
  virtual ~TaskRun() = default;

  // Returns the task as it stood when the attempt began.
  [[nodiscard]] virtual const tasks::Task& task() const = 0;

  // Call this before the first record if the records come from files, so that their values land in
  // Varve's own spelling. Otherwise they land as they came, for the load to read.
  virtual void respell_with(std::shared_ptr<Speller> speller) = 0;

  // Adds a record, which may be any bytes. It goes to the handler if there is one. If not, a JSON
  // object becomes a row, and anything else an error record.
  virtual Status add(std::string_view record, const Origin& origin) = 0;

  // Does what add() does, but faster. `object` must be a valid JSON object on one line.
  virtual Status add_object(std::string_view object, const Origin& origin) = 0;

  // Makes an error record. For a snapshot table it fails instead, since a snapshot without the
  // record would say that its row is gone.
  virtual Status reject(std::string_view record, const Origin& origin, const Error& why) = 0;

  // These add to the task's `skipped` and `bytes`, and set its `lag`. They take effect at the next
  // checkpoint.
  virtual void skip(uint64_t records) = 0;
  virtual void count_bytes(uint64_t bytes) = 0;
  virtual void set_lag(Duration lag) = 0;

  // Hands over the records since the last checkpoint, to land at the next flush, which comes by
  // size or by time. It is cheap, but waits while the landing is behind. `landed` is called, on
  // another thread and perhaps after the attempt has ended, once they are durable; it must be
  // quick.
  virtual Status checkpoint(std::string position, std::function<void()> landed = {}) = 0;

  // Lands all that has been checkpointed now, and waits for that and for the `landed` calls.
  virtual Status flush() = 0;

  // Once this is requested, checkpoint and return Ending::Stopped.
  [[nodiscard]] virtual const std::stop_token& stop() const = 0;
};

enum class Ending {
  Completed,  // Records since the last checkpoint land too.
  Stopped,    // The task is PENDING again. Records since the last checkpoint are dropped.
};

inline constexpr std::string_view kDropped = "not-in-manifest";

struct Plan {
  struct NewTask {
    std::string id;
    std::string checkpoint;
  };

  // A task whose id is already in the ledger is ignored. All are durable before any of them runs.
  std::vector<NewTask> add;

  // These COMPLETED tasks go on from their checkpoints, as do shards that had caught up.
  std::vector<std::string> reopen;

  // These tasks are no longer wanted. They become COMPLETED, with the error code kDropped.
  std::vector<std::string> drop;

  // Starts a new round: every task starts afresh, with no checkpoint. With Traits::whole, what the
  // round lands replaces what an earlier round landed on the same day. It is ignored unless every
  // task is COMPLETED.
  bool restart = false;

  // If it is set, the dataset is continuous, and plans again after this long even if nothing is
  // left to run.
  std::optional<Duration> again_in;
};

struct Traits {
  // This many tasks run at once. With 0 they all do, each on its own thread.
  size_t threads = 0;

  // Tasks are many and short, so each thread claims several at a time.
  bool short_tasks = false;

  // Nothing reaches the lake until every task has completed, and then all of it does, as one file.
  // This is always so for a snapshot table.
  bool whole = false;

  // Together with `whole`, this says that a round is all that the table has on its day. The round
  // replaces an earlier one's file, even another dataset's, unless that has the same rows.
  bool sole = false;

  // If it is not 0, this many of the latest ids to land are remembered, from any task or process. A
  // record with such an Origin::id is dropped, but its checkpoint's `landed` is still called.
  size_t remembered_ids = 0;

  // The connector plans again each time that a task's completion has landed, as child shards need.
  bool plan_on_completion = false;

  // The table is loaded after each flush, and not only at the end.
  bool continuous = false;

  std::string url;  // It names what is read, for OpenLineage.
};

class Connector {
 public:
  virtual ~Connector() = default;

  [[nodiscard]] virtual Traits traits() const = 0;

  // It is called at the start with `first` set, and again as Plan and Traits ask. Calls come one at
  // a time, while tasks run. Ingestion ends when nothing is left to run and the last plan has no
  // `again_in`.
  virtual Result<Plan> plan(const tasks::Tasks& known, bool first) = 0;

  // Reads one task from its checkpoint. It is called from several threads. After an
  // ErrorKind::Transient failure it is called again, with backoff; any other makes the task
  // ERRORED.
  virtual Result<Ending> run(TaskRun& run) = 0;
};

struct ConnectorContext {
  const table::Workspace& workspace;
  const Dataset& dataset;

  // Loads these tables ("source/table") now, and reports on them as on the dataset's own. It is
  // safe to call from any thread. A refused delivery is reported, and is no failure.
  std::function<Status(const std::vector<std::string>& tables)> load;

  std::function<void(const Error&)> warn;  // It is safe to call from any thread.
  std::string master;                      // It is Spark's master, if one was named.
  std::stop_token stop;                    // It is the same as each TaskRun's.
};

// Reads and checks the connector's own fields of the dataset. What the context refers to outlives
// the connector.
Result<std::unique_ptr<Connector>> open_connector(const ConnectorContext& context);

}  // namespace varve::ingest
