// One process's view of a dataset's ledger: which tasks it holds, and every change that it makes.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "ingest/connector.h"
#include "ingest/outbox.h"
#include "ingest/recent_ids.h"

namespace varve::ingest {

// A task that this process holds.
struct Claim {
  size_t number = 0;
  tasks::Task task;                // With all that has been handed over. For its running thread.
  std::atomic<bool> lost = false;  // Another process has taken it; no more of it lands from here.
};

// What a task has done between two checkpoints.
struct Parcel {
  // A record with an id ends here, in `rows` and `errors`. It has a line in at most one of them.
  struct Mark {
    Hash128 id;
    size_t rows_end;
    size_t errors_end;
  };

  std::shared_ptr<Claim> claim;
  std::string rows;  // JSON lines.
  std::string errors;
  std::vector<Mark> marks;  // For every line, or for none.
  tasks::Progress step;     // Its counts are added to the task's, and the rest replaces.
  int attempts = 0;         // Added too.
  std::function<void()> landed;
};

// The tasks whose number leaves the remainder `index` when divided by `count`.
struct Share {
  size_t index = 0;
  size_t count = 1;
};

struct Totals {
  uint64_t pending = 0;
  uint64_t running = 0;
  uint64_t completed = 0;
  uint64_t errored = 0;
  uint64_t records = 0;
  uint64_t skipped = 0;
  uint64_t errors = 0;
  uint64_t bytes = 0;

  static Totals of(const tasks::Tasks& tasks);
  [[nodiscard]] uint64_t tasks() const { return pending + running + completed + errored; }
};

// Safe to use from several threads.
class Board {
 public:
  Board(const history::Workspace& workspace, const Dataset& dataset, const Traits& traits,
        tasks::Ledger ledger, Outbox::Delivered delivered = {});

  // Finishes what processes that died have left half done.
  Status recover();

  // Asks the connector for its plan, and records it. Gives the plan's `again_in`.
  Result<std::optional<Duration>> plan(Connector& connector, bool first);

  // Makes ERRORED tasks PENDING.
  Status redrive();

  // Makes the share's RUNNING tasks PENDING, whoever holds them.
  Status take_over(Share share);

  // Takes up to `most` tasks that are PENDING, or whose worker is gone.
  Result<std::vector<std::shared_ptr<Claim>>> claim(Share share, size_t most);

  // Lands parcels in one step, but for those whose claim is lost. With none, it only shows that
  // this process lives.
  Status land(std::span<const Parcel> parcels);

  // Catches up with other processes. True if no task of the share is PENDING or RUNNING.
  Result<bool> settle(Share share);

  // Calls `look` with the ledger to itself.
  auto read(const auto& look) {
    const std::lock_guard lock(mutex_);
    return look(std::as_const(ledger_));
  }

 private:
  struct Load;

  Status commit(const std::function<Result<tasks::Change>()>& make);
  Status move_tasks(Share share, tasks::State from);
  tasks::Change change_for(const Plan& plan);
  void find_free_tasks(Share share);
  [[nodiscard]] bool is_free(const tasks::Task& task);
  Load gather(std::span<const Parcel> parcels);

  const history::Workspace& workspace_;
  const Dataset& dataset_;
  std::string worker_;
  std::mutex mutex_;
  tasks::Ledger ledger_;
  Outbox outbox_;
  RecentIds recent_;
  std::unordered_map<size_t, std::shared_ptr<Claim>> held_;
  std::vector<size_t> free_;  // Tasks that were free when last seen, the next one last.
  std::unordered_map<std::string, bool> gone_;  // What was found of workers at that time.
};

}  // namespace varve::ingest
