#include "ingest/landing.h"

#include <algorithm>
#include <chrono>

#include "tasks/worker.h"

namespace varve::ingest {
namespace {

// Each wait is twice the last, up to the dataset's interval, so that first results come soon.
constexpr Duration kFirstInterval = 500 * kMillisecond;

}  // namespace

Landing::Landing(TaskCoordinator& coordinator, const Dataset& dataset,
                 std::function<void()> flushed)
    : coordinator_(coordinator),
      dataset_(dataset),
      flushed_(std::move(flushed)),
      interval_(std::min(kFirstInterval, dataset.flush_interval)),
      thread_(start_thread([this](const auto&) { work(); })) {}

Landing::~Landing() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

Status Landing::add(CheckpointBatch batch) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return waiting_bytes_ < dataset_.flush_bytes || !status_; });
  if (!status_) return status_;
  if (waiting_.empty()) waiting_since_ = steady_now();
  waiting_bytes_ += batch.rows.size() + batch.errors.size();
  waiting_.push_back(std::move(batch));
  ++added_;
  if (waiting_.size() == 1 || waiting_bytes_ >= dataset_.flush_bytes) changed_.notify_all();
  return {};
}

Status Landing::flush() {
  std::unique_lock lock(mutex_);
  const uint64_t wanted = wanted_ = added_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return landed_ >= wanted || !status_; });
  return status_;
}

Status Landing::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Landing::work() {
  std::unique_lock lock(mutex_);
  for (Duration last = steady_now(); !closing_ && status_;) {
    const Duration now = steady_now(), beat = last + tasks::kHeartbeat;
    const Duration due = waiting_.empty() ? kForever : waiting_since_ + interval_;
    if (now >= due || wanted_ > landed_ || waiting_bytes_ >= dataset_.flush_bytes) {
      land(lock);
      interval_ = std::min(2 * interval_, dataset_.flush_interval);
      last = now;
    } else if (now >= beat) {
      lock.unlock();
      Status alive = coordinator_.land({});
      lock.lock();
      status_ = std::move(alive);
      changed_.notify_all();
      last = now;
    } else {
      changed_.wait_for(lock, std::chrono::microseconds(std::min(due, beat) - now));
    }
  }
}

void Landing::land(std::unique_lock<std::mutex>& lock) {
  std::vector<CheckpointBatch> batches = std::exchange(waiting_, {});
  const uint64_t added = added_;
  waiting_bytes_ = 0;
  changed_.notify_all();
  lock.unlock();

  Status status = coordinator_.land(batches);
  for (const CheckpointBatch& batch : batches) {
    if (status && batch.landed && !batch.claim->lost) batch.landed();
  }
  batches.clear();
  flushed_();

  lock.lock();
  status_ = std::move(status);
  landed_ = added;
  changed_.notify_all();
}

}  // namespace varve::ingest
