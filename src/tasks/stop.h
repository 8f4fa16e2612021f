// Asking long work to end at its next safe point.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/time.h"

namespace varve::tasks {

// Safe to use from several threads.
class Stop {
 public:
  void request();
  [[nodiscard]] bool requested() const { return requested_.load(std::memory_order_relaxed); }

  // Sleeps for `span`. False, at once, if a stop is or becomes requested.
  bool sleep(Duration span) const;

 private:
  std::atomic<bool> requested_ = false;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
};

// While it lives, SIGINT or SIGTERM requests the stop, and a second one ends the process. There
// can be one at a time.
class StopOnSignal {
 public:
  explicit StopOnSignal(Stop& stop);
  StopOnSignal(const StopOnSignal&) = delete;
  ~StopOnSignal();

 private:
  std::thread watcher_;
};

}  // namespace varve::tasks
