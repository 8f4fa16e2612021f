// Sharing work among the threads of a pool.
//
// A project owns one pool. The functions here use that of the current call (base/call.h). Its
// outermost loops report their steps as the call's progress.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <future>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/call.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/time.h"

namespace varve {

// Threads are started when they are first needed, and end with the pool. The caller of a loop
// always works on it too, so loops can nest without waiting for a free thread.
class ThreadPool {
 public:
  explicit ThreadPool(size_t cores = usable_cores()) : cores_(cores) {}
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] size_t cores() const { return cores_; }

  struct Loop;
  void run(Loop& loop);

 private:
  [[nodiscard]] Loop* loop_in_need() const;
  void call_for_help();
  void help();

  const size_t cores_;
  std::mutex mutex_;
  std::condition_variable wanted_, helped_;
  std::vector<Loop*> loops_;
  // It counts the helpers that hold a core, less the callers that wait for them.
  std::ptrdiff_t computing_ = 0;
  size_t idle_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

// Returns how many cores the current pool may keep busy.
size_t core_count();

// Calls work(i) for each i below `count`, on at most `threads` threads and on the cores that other
// loops leave free. It starts nothing new after a failure, and returns the failure with the lowest
// i. An exception is a failure too.
Status parallel_for(size_t count, const std::function<Status(size_t)>& work,
                    size_t threads = core_count());

// Does the same for steps that mostly wait for storage. They get their threads however many cores
// are busy.
Status parallel_io(size_t count, const std::function<Status(size_t)>& work, size_t threads);

// Shares a loop of cheap steps among the cores, if it is long enough to be worth it. A stop does
// not cut it short, and an exception is thrown again on the caller's thread.
void parallel_ranges(size_t count, const std::function<void(size_t begin, size_t end)>& work);

// Starts a thread for work that lasts, such as a connection. It is in the caller's pool, and gets
// its own stop token.
std::jthread start_thread(std::function<void(const std::stop_token&)> work);

// Starts work that mostly waits for storage, as a part of the current call. Destroying the future
// waits for it too. What the work holds is freed as soon as it ends.
template <class Work>
auto start_task(Work work) {
  Call call = Call::current().quiet();
  call.pool = nullptr;  // It may be a loop's own, which the work outlasts.
  return std::async(std::launch::async, [call = std::move(call), work = std::move(work)] mutable {
    const CallScope scope(call);
    return auto(std::move(work))();
  });
}

// Calls `step` after each `interval`, until the thread is destroyed.
std::jthread every(Duration interval, std::function<void()> step);

// Waits for `span`. It returns false, at once, if a stop is or becomes requested.
bool sleep_unless_stopped(const std::stop_token& stop, Duration span);

// Lets numbered steps that run side by side each do their last part in order of number.
class Turns {
 public:
  // Every step must make its Turn before it can fail, or the later ones would wait for ever.
  class Turn {
   public:
    Turn(Turns& turns, size_t number) : turns_(turns), number_(number) {}
    Turn(const Turn&) = delete;
    ~Turn() {
      wait();
      ++turns_.next_;
      turns_.next_.notify_all();
    }

    // Returns once the Turns of all earlier steps have ended.
    void wait() const;

   private:
    Turns& turns_;
    size_t number_;
  };

 private:
  std::atomic<size_t> next_ = 0;
};

}  // namespace varve
