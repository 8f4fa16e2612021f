// A step that is repeated on a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/time.h"

namespace varve::server {

// Waits for `span`, or until a stop is asked for. False after a stop.
inline bool rest(const std::stop_token& stop, Duration span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::microseconds(span),
                                         [] { return false; });
  return !stop.stop_requested();
}

// Calls `step` after each `interval`, until the thread is destroyed.
inline std::jthread every(Duration interval, std::function<void()> step) {
  return std::jthread([interval, step = std::move(step)](const std::stop_token& stop) {
    while (rest(stop, interval)) step();
  });
}

}  // namespace varve::server
