#include "ingest/coordinator.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_set>

#include "store/retry.h"
#include "tasks/worker.h"

namespace varve::ingest {
namespace {

using tasks::Change;
using tasks::Progress;
using tasks::State;

void advance(Progress& task, const CheckpointBatch& batch) {
  const Progress& step = batch.step;
  task.state = step.state;
  task.attempts += batch.attempts;
  task.records += step.records;
  task.skipped += step.skipped;
  task.errors += step.errors;
  task.bytes += step.bytes;
  task.checkpoint = step.checkpoint;
  if (step.lag) task.lag = step.lag;
  if (!step.error_code.empty() || step.state == State::Completed) {
    task.error_code = step.error_code;
    task.error = step.error;
  }
  if (step.state != State::Running) task.worker.clear();
}

}  // namespace

Totals Totals::of(const tasks::Tasks& tasks) {
  Totals totals;
  uint64_t* const by_state[] = {&totals.pending, &totals.running, &totals.completed,
                                &totals.errored};
  for (const tasks::Task& task : tasks) {
    ++*by_state[static_cast<size_t>(task.state)];
    totals.records += task.records;
    totals.skipped += task.skipped;
    totals.errors += task.errors;
    totals.bytes += task.bytes;
  }
  return totals;
}

TaskCoordinator::TaskCoordinator(const table::Workspace& workspace, const Dataset& dataset,
                                 const Traits& traits, tasks::Ledger ledger,
                                 Outbox::Delivered delivered)
    : workspace_(workspace),
      dataset_(dataset),
      worker_(tasks::new_worker_name()),
      ledger_(std::move(ledger)),
      outbox_(workspace, dataset, ledger_, traits, std::move(delivered)),
      recent_(traits.remembered_ids) {}

// Each try first lets go of the tasks that others have taken since the last.
Status TaskCoordinator::commit(const std::function<Result<Change>()>& make) {
  return ledger_.commit([&] {
    std::erase_if(held_, [&](const auto& held) {
      return held.second->lost = ledger_.tasks()[held.first].worker != worker_;
    });
    return make();
  });
}

Status TaskCoordinator::recover() {
  const std::lock_guard lock(mutex_);
  TRY(outbox_.deliver());
  return outbox_.sweep();
}

Change TaskCoordinator::change_for(const Plan& plan) {
  Change change;
  const tasks::Tasks& known = ledger_.tasks();
  const Instant now = workspace_.clock();
  std::unordered_set<std::string_view> added;
  for (const auto& [id, checkpoint] : plan.add) {
    const auto number = ledger_.find(id);
    if (!number && added.insert(id).second)
      change.added.push_back({{.checkpoint = checkpoint, .updated = now}, id});
  }
  const auto update = [&](size_t number, State state) -> Progress& {
    Progress& task = change.updated.emplace_back(number, known[number]).second;
    task.state = state;
    task.error_code = task.error = task.worker = "";
    task.updated = now;
    return task;
  };
  for (const std::string& id : plan.reopen) {
    const auto number = ledger_.find(id);
    if (number && known[*number].state == State::Completed) update(*number, State::Pending);
  }
  for (const std::string& id : plan.drop) {
    const auto number = ledger_.find(id);
    if (!number || known[*number].state == State::Completed) continue;
    Progress& task = update(*number, State::Completed);
    task.error_code = kDropped;
    task.error = "its line left the manifest before it was done";
  }
  if (plan.restart && Totals::of(known).completed == known.size() && outbox_.start_round(change)) {
    for (size_t i = 0; i < known.size(); ++i) update(i, State::Pending) = {.updated = now};
  }

  const std::string file =
      std::filesystem::path(dataset_.file).lexically_relative(workspace_.config.folder);
  if (ledger_.note(tasks::kFileNote) != file) change.notes.emplace(tasks::kFileNote, file);
  if (dataset_.table && ledger_.note(tasks::kTableNote).empty())
    change.notes.emplace(tasks::kTableNote, dataset_.table->text());
  return change;
}

Result<std::optional<Duration>> TaskCoordinator::plan(Connector& connector, bool first) {
  const std::lock_guard lock(mutex_);
  TRY(ledger_.refresh());
  const Plan plan =
      TRY(store::with_retries([&] { return connector.plan(ledger_.tasks(), first); }));
  TRY(commit([&] { return change_for(plan); }));
  return plan.again_in;
}

Status TaskCoordinator::move_tasks(TaskSubset subset, State from) {
  const std::lock_guard lock(mutex_);
  return commit([&] {
    Change change;
    for (size_t i = subset.index; i < ledger_.tasks().size(); i += subset.count) {
      if (ledger_.tasks()[i].state != from) continue;
      Progress& task = change.updated.emplace_back(i, ledger_.tasks()[i]).second;
      task.state = State::Pending;
      task.worker.clear();
    }
    return change;
  });
}

Status TaskCoordinator::redrive() { return move_tasks({}, State::Errored); }
Status TaskCoordinator::take_over(TaskSubset subset) { return move_tasks(subset, State::Running); }

bool TaskCoordinator::is_free(const tasks::Task& task) {
  if (task.state != State::Running) return task.state == State::Pending;
  if (task.worker == worker_) return false;
  const auto [gone, is_new] = gone_.try_emplace(task.worker);
  if (is_new) gone->second = tasks::is_gone(task.worker, ledger_, workspace_.clock());
  return gone->second;
}

void TaskCoordinator::find_free_tasks(TaskSubset subset) {
  gone_.clear();
  for (size_t i = subset.index; i < ledger_.tasks().size(); i += subset.count) {
    if (is_free(ledger_.tasks()[i])) free_.push_back(i);
  }
  std::ranges::reverse(free_);
}

Result<std::vector<std::shared_ptr<Claim>>> TaskCoordinator::claim(TaskSubset subset, size_t most) {
  const std::lock_guard lock(mutex_);
  std::vector<size_t> chosen;
  TRY(commit([&] {
    free_.insert(free_.end(), chosen.rbegin(), chosen.rend());
    chosen.clear();
    while (!free_.empty() && !is_free(ledger_.tasks()[free_.back()])) free_.pop_back();
    if (free_.empty()) find_free_tasks(subset);

    Change change;

    for (; !free_.empty() && chosen.size() < most; free_.pop_back()) {
      const tasks::Task& known = ledger_.tasks()[free_.back()];
      if (!is_free(known)) continue;
      if (!known.worker.empty()) change.notes[tasks::heartbeat_note(known.worker)] = "";
      chosen.push_back(free_.back());
      Progress& task = change.updated.emplace_back(chosen.back(), known).second;
      task.state = State::Running;
      task.worker = worker_;
      task.updated = workspace_.clock();
      ++task.attempts;
    }
    if (!chosen.empty())
      change.notes[tasks::heartbeat_note(worker_)] = format_instant(workspace_.clock());
    return change;
  }));
  std::vector<std::shared_ptr<Claim>> claims(chosen.size());
  std::ranges::transform(chosen, claims.begin(), [&](size_t number) {
    return held_[number] = std::make_shared<Claim>(number, ledger_.tasks()[number]);
  });
  return claims;
}

// What is left of some batches, for the ledger as it stands.
struct TaskCoordinator::Load {
  std::vector<std::string_view> rows;
  std::vector<std::string_view> errors;
  std::vector<Hash128> ids;
  std::map<size_t, Progress> tasks;
};

TaskCoordinator::Load TaskCoordinator::gather(std::span<const CheckpointBatch> batches) {
  Load load;
  recent_.catch_up(ledger_);
  std::unordered_set<Hash128, Hash128::Hasher> seen;
  for (const CheckpointBatch& batch : batches) {
    if (batch.claim->lost) continue;
    const size_t number = batch.claim->number;
    Progress& task = load.tasks.try_emplace(number, ledger_.tasks()[number]).first->second;
    advance(task, batch);

    CheckpointBatch::Mark last{};
    for (const CheckpointBatch::Mark& mark : batch.marks) {
      const std::string_view row(&batch.rows[last.rows_end], mark.rows_end - last.rows_end);
      const std::string_view error(&batch.errors[last.errors_end],
                                   mark.errors_end - last.errors_end);
      last = mark;
      if (mark.id == Hash128{} || (!recent_.contains(mark.id) && seen.insert(mark.id).second)) {
        if (mark.id != Hash128{}) load.ids.push_back(mark.id);
        load.rows.push_back(row);
        load.errors.push_back(error);
      } else {
        --(row.empty() ? task.errors : task.records);
      }
    }
    load.rows.push_back(std::string_view(batch.rows).substr(last.rows_end));
    load.errors.push_back(std::string_view(batch.errors).substr(last.errors_end));
  }
  return load;
}

Status TaskCoordinator::land(std::span<const CheckpointBatch> batches) {
  const std::lock_guard lock(mutex_);
  std::optional<Load> load;
  std::string rows, errors;
  TRY(commit([&]() -> Result<Change> {
    const std::optional<Load> before = std::exchange(load, gather(batches));
    if (!before || before->rows != load->rows || before->errors != load->errors) {
      TRY(outbox_.discard(std::exchange(rows, TRY(outbox_.stage(load->rows)))));
      TRY(outbox_.discard(std::exchange(errors, TRY(outbox_.stage(load->errors)))));
    }
    Change change;
    size_t still_held = held_.size();
    const Instant now = workspace_.clock();
    for (const auto& [number, task] : load->tasks) {
      change.updated.emplace_back(number, task).second.updated = now;
      still_held -= task.state == State::Running ? 0 : 1;
    }
    if (!held_.empty())
      change.notes[tasks::heartbeat_note(worker_)] = still_held > 0 ? format_instant(now) : "";
    recent_.remember(load->ids, ledger_, change);
    TRY(outbox_.post(rows, errors, change));
    return change;
  }));
  for (const auto& [number, task] : load->tasks) {
    if (task.state != State::Running) held_.erase(number);
  }
  return outbox_.deliver();
}

Result<TaskCoordinator::Work> TaskCoordinator::catch_up(TaskSubset subset) {
  const std::lock_guard lock(mutex_);
  TRY(ledger_.refresh());
  TRY(outbox_.deliver());
  for (size_t i = subset.index; i < ledger_.tasks().size(); i += subset.count) {
    const State state = ledger_.tasks()[i].state;
    if (state == State::Pending || state == State::Running) return Work::Left;
  }
  return Work::Finished;
}

}  // namespace varve::ingest
