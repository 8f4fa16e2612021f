#include "base/parallel.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <system_error>

#include "base/memory.h"

namespace varve {
namespace {

// This bounds the threads that wait for storage, whose loops nest three deep.
constexpr size_t kMostWaiting = 128;

}  // namespace

struct ThreadPool::Loop {
  const size_t count;
  const std::function<Status(size_t)>& work;
  const size_t threads;
  const bool computes;
  const Call call = Call::current();

  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  size_t helpers = 0;  // The pool's mutex guards this.

  std::mutex mutex;
  size_t failed_at = count;
  Status outcome;

  Status step(size_t i) {
    TRY(work(i));
    if (call.progress != nullptr) call.report(Progress::Unit::Items, ++done, count);
    return {};
  }

  void take_steps(ThreadPool* pool) {
    Call own = call.quiet();
    own.pool = pool;
    const CallScope scope(std::move(own));
    while (next < count) {
      // A step that has been given its number must run, as later ones may wait for its turn.
      if (Status go = check_not_stopped(); !go) return give_up(count - 1, std::move(go));
      const size_t i = next++;
      if (i >= count) return;
      if (Status status = without_exceptions([&] { return step(i); }); !status)
        return give_up(i, std::move(status));
    }
  }

  void give_up(size_t i, Status status) {
    next = count;
    const std::lock_guard lock(mutex);
    if (i > failed_at) return;
    failed_at = i;
    outcome = std::move(status);
  }

  Status run() && {
    if (std::min(threads, count) <= 1) {
      take_steps(call.pool);
    } else if (call.pool != nullptr) {
      call.pool->run(*this);
    } else {
      ThreadPool().run(*this);
    }
    return std::move(outcome);
  }
};

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  wanted_.notify_all();
}

void ThreadPool::run(Loop& loop) {
  std::unique_lock lock(mutex_);
  loops_.push_back(&loop);
  call_for_help();
  lock.unlock();
  loop.take_steps(this);
  lock.lock();
  std::erase(loops_, &loop);
  if (loop.helpers == 0) return;

  // The core of a caller that only waits is free for the loops that its helpers start.
  const int lent = loop.computes ? 1 : 0;
  computing_ -= lent;
  call_for_help();
  helped_.wait(lock, [&] { return loop.helpers == 0; });
  computing_ += lent;
}

ThreadPool::Loop* ThreadPool::loop_in_need() const {
  const bool has_free_core = std::cmp_less(computing_ + 1, cores_);
  const auto found = std::ranges::find_if(loops_, [&](const Loop* loop) {
    return loop->next < loop->count && loop->helpers + 1 < std::min(loop->threads, loop->count) &&
           (has_free_core || !loop->computes);
  });
  return found == loops_.end() ? nullptr : *found;
}

// Each thread that takes up a loop calls this again, so the pool grows until no loop is in need.
void ThreadPool::call_for_help() {
  if (loop_in_need() == nullptr) return;
  if (idle_ > 0) return wanted_.notify_all();
  if (threads_.size() >= cores_ + kMostWaiting) return;
  try {
    threads_.emplace_back([this] { help(); });
    ++idle_;
  } catch (const std::system_error&) {
    return;  // The system has no more threads to give, so those that there are do the work.
  }
}

void ThreadPool::help() {
  std::unique_lock lock(mutex_);
  while (true) {
    Loop* loop = nullptr;
    wanted_.wait(lock, [&] { return closing_ || (loop = loop_in_need()) != nullptr; });
    if (closing_) return;
    const int held = loop->computes ? 1 : 0;
    --idle_, ++loop->helpers, computing_ += held;
    call_for_help();
    lock.unlock();
    loop->take_steps(this);
    lock.lock();
    ++idle_, --loop->helpers, computing_ -= held;
    helped_.notify_all();
  }
}

void Turns::Turn::wait() const {
  // A turn mostly comes within a moment. Threads that slept for it would wake each other so often
  // that the system would keep them all on one core.
  constexpr Duration kMoment = kMillisecond / 2;
  if (turns_.next_ == number_) return;
  for (const Duration end = steady_now() + kMoment; turns_.next_ != number_ && steady_now() < end;)
    std::this_thread::yield();
  for (size_t now = 0; (now = turns_.next_.load()) != number_;) turns_.next_.wait(now);
}

size_t core_count() {
  const ThreadPool* pool = Call::current().pool;
  return pool != nullptr ? pool->cores() : usable_cores();
}

Status parallel_for(size_t count, const std::function<Status(size_t)>& work, size_t threads) {
  return ThreadPool::Loop{count, work, threads, true}.run();
}

Status parallel_io(size_t count, const std::function<Status(size_t)>& work, size_t threads) {
  return ThreadPool::Loop{count, work, threads, false}.run();
}

void parallel_ranges(size_t count, const std::function<void(size_t begin, size_t end)>& work) {
  constexpr size_t kRange = size_t{1} << 15;
  const CallScope without_stop(Call::current().resources());
  std::exception_ptr thrown;
  std::once_flag first;
  const Status done = parallel_for((count + kRange - 1) / kRange, [&](size_t i) {
    try {
      keep_to_memory_limit();
      work(i * kRange, std::min(count, (i + 1) * kRange));
    } catch (...) {
      std::call_once(first, [&] { thrown = std::current_exception(); });
      throw;
    }
    return Status();
  });
  if (!done) std::rethrow_exception(thrown);
}

std::jthread start_thread(std::function<void(const std::stop_token&)> work) {
  return std::jthread(
      [call = Call::current().resources(), work = std::move(work)](const std::stop_token& stop) {
        const CallScope scope(call);
        work(stop);
      });
}

std::jthread every(Duration interval, std::function<void()> step) {
  return start_thread([interval, step = std::move(step)](const std::stop_token& stop) {
    while (sleep_unless_stopped(stop, interval)) step();
  });
}

bool sleep_unless_stopped(const std::stop_token& stop, Duration span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::microseconds(span),
                                         [] { return false; });
  return !stop.stop_requested();
}

}  // namespace varve
