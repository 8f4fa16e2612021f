// Gathers what many tasks hand over, and lands it in few files: by size, by time, or on request.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "ingest/coordinator.h"

namespace varve::ingest {

// It is safe to use from several threads. After one flush fails, every call does.
class Landing {
 public:
  // `flushed` is called after each flush, on the landing's own thread.
  Landing(TaskCoordinator& coordinator, const Dataset& dataset, std::function<void()> flushed);

  // Drops what has not been flushed.
  ~Landing();

  // Waits while a full flush's worth is waiting already.
  Status add(CheckpointBatch batch);

  // Lands all that was added before the call.
  Status flush();

  [[nodiscard]] Status status();

 private:
  void work();
  void land(std::unique_lock<std::mutex>& lock);

  TaskCoordinator& coordinator_;
  const Dataset& dataset_;
  std::function<void()> flushed_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<CheckpointBatch> waiting_;
  uint64_t waiting_bytes_ = 0;
  Duration waiting_since_ = 0;
  Duration interval_;
  uint64_t added_ = 0;  // These three count batches.
  uint64_t wanted_ = 0;
  uint64_t landed_ = 0;
  bool closing_ = false;
  Status status_;
  std::jthread thread_;
};

}  // namespace varve::ingest
