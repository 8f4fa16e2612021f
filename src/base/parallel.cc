#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

#include "base/memory.h"

namespace varve {

size_t core_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

Status parallel_for(size_t count, const std::function<Status(size_t)>& work, size_t threads) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_at = count;
  Status outcome;

  const auto drain = [&] {
    for (size_t i = next++; i < count; i = next++) {
      Status status = work(i);
      if (status) continue;
      next = count;
      const std::lock_guard lock(mutex);
      if (i > failed_at) return;
      failed_at = i;
      outcome = std::move(status);
    }
  };

  std::vector<std::jthread> others;
  for (size_t i = 1; i < std::min(threads, count); ++i) others.emplace_back(drain);
  drain();
  others.clear();
  return outcome;
}

void parallel_ranges(size_t count, const std::function<void(size_t begin, size_t end)>& work) {
  constexpr size_t kRange = size_t{1} << 15;
  std::ignore = parallel_for((count + kRange - 1) / kRange, [&](size_t i) {
    keep_to_memory_limit();
    work(i * kRange, std::min(count, (i + 1) * kRange));
    return Status();
  });
}

}  // namespace varve
