#include "load/key_set.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/parallel.h"

namespace varve::load {
namespace {

constexpr size_t kAhead = 16;  // A loop asks for memory this many steps before it needs it.

}  // namespace

size_t table_size(size_t entries) { return std::bit_ceil(std::max<size_t>(entries * 2, 16)); }

KeySet::KeySet(std::span<const Hash128> keys) : keys_(keys), mask_(table_size(keys.size()) - 1) {
  table_.resize(mask_ + 1);
  parallel_ranges(table_.size(), [&](size_t begin, size_t end) {
    std::fill(&table_[begin], &table_[end], kNone);
  });
  parallel_ranges(keys.size(), [&](size_t begin, size_t end) { insert(begin, end); });
}

void KeySet::insert(size_t begin, size_t end) {
  for (uint32_t i = begin; i < end; ++i) {
    if (i + 2 * kAhead < end) {
      __builtin_prefetch(&table_[keys_[i + 2 * kAhead].low & mask_], 1);
      const uint32_t rival =
          std::atomic_ref(table_[keys_[i + kAhead].low & mask_]).load(std::memory_order_relaxed);
      __builtin_prefetch(&keys_[std::min(rival, i)]);
    }
    for (size_t place = keys_[i].low;; ++place) {
      const std::atomic_ref entry(table_[place & mask_]);
      uint32_t there = entry.load(std::memory_order_relaxed);
      if (there == kNone && entry.compare_exchange_strong(there, i)) break;
      if (keys_[there] != keys_[i]) continue;
      std::atomic_ref(has_repeats_).store(true, std::memory_order_relaxed);
      while (i < there && !entry.compare_exchange_weak(there, i)) {
      }
      break;
    }
  }
}

void KeySet::find_each(std::span<const Hash128> others, std::span<uint32_t> found) const {
  if (others.empty()) return;
  // Most of the others are not in the set. Two bits of a word tell that with no branch that misses.
  const auto bits_of = [](Hash128 key) {
    return uint64_t{1} << key.high % 64 | uint64_t{1} << key.high / 64 % 64;
  };
  const size_t mask = mask_ / 4;
  Buffer<uint64_t> filter;
  filter.assign(mask + 1, 0);
  for (const Hash128 key : keys_) filter[key.low & mask] |= bits_of(key);
  parallel_ranges(others.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      if (mask > 1 << 15 && i + kAhead < end) {
        __builtin_prefetch(&filter[others[i + kAhead].low & mask]);
        __builtin_prefetch(&table_[others[i + kAhead].low & mask_]);
      }
      if ((bits_of(others[i]) & ~filter[others[i].low & mask]) != 0) continue;
      const uint32_t position = find(others[i]);
      if (position != kNone) found[position] = static_cast<uint32_t>(i);
    }
  });
}

}  // namespace varve::load
