// Running work on every core.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "base/error.h"

namespace varve {

// The cores that this process may use.
size_t core_count();

// Calls work(i) for each i below `count`, on up to `threads` threads, the caller's among them.
// Starts nothing new after a failure, and returns the failure with the lowest i.
Status parallel_for(size_t count, const std::function<Status(size_t)>& work,
                    size_t threads = core_count());

// Shares a loop of cheap steps among the cores, if it is long enough to be worth it.
void parallel_ranges(size_t count, const std::function<void(size_t begin, size_t end)>& work);

// Lets the calls of a parallel_for each do one step in order of i. Every call must take its turn.
class Turns {
 public:
  class Turn {
   public:
    Turn(Turns& turns, size_t i) : turns_(turns) {
      for (size_t now = 0; (now = turns.next_.load()) != i;) turns.next_.wait(now);
    }
    Turn(const Turn&) = delete;
    ~Turn() {
      ++turns_.next_;
      turns_.next_.notify_all();
    }

   private:
    Turns& turns_;
  };

 private:
  std::atomic<size_t> next_ = 0;
};

}  // namespace varve
