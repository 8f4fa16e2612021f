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
  // It includes all that has been handed over. Only the thread that runs the task may use it.
  tasks::Task task;
  std::atomic<bool> lost = false;  // Another process has taken it; no more of it lands from here.
};

// What a task has done between two checkpoints.
struct CheckpointBatch {
  // Says where a record that has an id ends in `rows` and in `errors`. It has a line in at most one
  // of them.
  struct Mark {
    Hash128 id;
    size_t rows_end;
    size_t errors_end;
  };

  std::shared_ptr<Claim> claim;
  std::string rows;  // These two hold JSON lines.
  std::string errors;
  std::vector<Mark> marks;  // Either every line has a mark, or none does.
  // Its counts are added to the task's, and its other members replace the task's.
  tasks::Progress step;
  int attempts = 0;  // It is added to the task's attempts.
  std::function<void()> landed;
};

// The tasks whose number leaves the remainder `index` when divided by `count`.
struct TaskSubset {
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

// It is safe to use from several threads.
class TaskCoordinator {
 public:
  TaskCoordinator(const table::Workspace& workspace, const Dataset& dataset, const Traits& traits,
                  tasks::Ledger ledger, Outbox::Delivered delivered = {});

  // Finishes what processes that died have left half done.
  Status recover();

  // Asks the connector for its plan, and records it. It returns the plan's `again_in`.
  Result<std::optional<Duration>> plan(Connector& connector, bool first);

  // Makes ERRORED tasks PENDING.
  Status redrive();

  // Makes the subset's RUNNING tasks PENDING, whoever holds them.
  Status take_over(TaskSubset subset);

  // Takes up to `most` tasks that are PENDING, or whose worker is gone.
  Result<std::vector<std::shared_ptr<Claim>>> claim(TaskSubset subset, size_t most);

  // Lands the batches in one step, except those whose claim is lost. With no batches, it only shows
  // that this process is alive.
  Status land(std::span<const CheckpointBatch> batches);

  // Catches up with other processes, and tells whether any of these tasks is PENDING or RUNNING.
  enum class Work { Finished, Left };
  Result<Work> catch_up(TaskSubset subset);

  // Calls `look` with the ledger, while no other thread can use it.
  auto read(const auto& look) {
    const std::lock_guard lock(mutex_);
    return look(std::as_const(ledger_));
  }

 private:
  struct Load;

  Status commit(const std::function<Result<tasks::Change>()>& make);
  Status move_tasks(TaskSubset subset, tasks::State from);
  tasks::Change change_for(const Plan& plan);
  void find_free_tasks(TaskSubset subset);
  [[nodiscard]] bool is_free(const tasks::Task& task);
  Load gather(std::span<const CheckpointBatch> batches);

  const table::Workspace& workspace_;
  const Dataset& dataset_;
  std::string worker_;
  std::mutex mutex_;
  tasks::Ledger ledger_;
  Outbox outbox_;
  RecentIds recent_;
  std::unordered_map<size_t, std::shared_ptr<Claim>> held_;
  std::vector<size_t> free_;  // These tasks were free when last seen. The next one to take is last.
  // It records which workers were found to be gone at that time.
  std::unordered_map<std::string, bool> gone_;
};

}  // namespace varve::ingest
