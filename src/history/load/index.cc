#include "history/load/index.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "base/parallel.h"

namespace varve::history {
namespace {

constexpr Slot kNoSlot = ~Slot{0};

// How many steps ahead a loop asks for memory that it will reach at random.
constexpr size_t kAhead = 16;

size_t table_size(size_t entries) { return std::bit_ceil(std::max<size_t>(entries * 2, 16)); }

// The distinct keys of a list, for one pass of the index against them. Most days touch few keys,
// so this costs less than keeping a table of them all.
class KeySet {
 public:
  // Fills `first` with the position at which each key first comes.
  KeySet(std::span<const Hash128> keys, std::span<uint32_t> first)
      : keys_(keys), mask_(table_size(keys.size()) - 1) {
    table_.assign(mask_ + 1, kNoSlot);
    filter_.assign(mask_ + 1, 0);
    for (uint32_t i = 0; i < keys.size(); ++i) {
      if (i + kAhead < keys.size()) prefetch(keys[i + kAhead]);
      uint32_t& entry = table_[place_of(keys[i])];
      if (entry == kNoSlot) entry = i;
      first[i] = entry;
      filter_[keys[i].low & mask_] |= bit_of(keys[i]);
    }
  }

  void prefetch(Hash128 key) const {
    __builtin_prefetch(&table_[key.low & mask_]);
    __builtin_prefetch(&filter_[key.low & mask_]);
  }

  [[nodiscard]] bool is_large() const { return mask_ > 1 << 16; }

  [[nodiscard]] uint32_t find(Hash128 key) const {
    return (filter_[key.low & mask_] & bit_of(key)) != 0 ? table_[place_of(key)] : kNoSlot;
  }

 private:
  static uint16_t bit_of(Hash128 key) { return 1U << (key.high & 15); }

  [[nodiscard]] size_t place_of(Hash128 key) const {
    size_t place = key.low & mask_;
    while (table_[place] != kNoSlot && keys_[table_[place]] != key) place = (place + 1) & mask_;
    return place;
  }

  std::span<const Hash128> keys_;
  size_t mask_;
  Buffer<uint32_t> table_;
  Buffer<uint16_t> filter_;
};

}  // namespace

void KeyIndex::resize(size_t slots) {
  const auto grow = [slots]<class T>(Buffer<T>& column, T value) {
    const size_t before = column.size();
    column.resize(slots);
    std::fill(column.begin() + before, column.end(), value);
  };
  keys_.resize(slots);
  grow(fingerprints_, {});
  grow(values_, {});
  grow(beliefs_, kNoBelief);
  grow(evidence_, {});
  grow(rows_, kAbsent);
  grow(changed_, uint8_t{1});
}

Buffer<Slot> KeyIndex::slots_of(std::span<const Hash128> keys) {
  Buffer<Slot> slots;
  if (keys.empty()) return slots;
  Buffer<uint32_t> first(keys.size());
  const KeySet wanted(keys, first);
  slots.assign(keys.size(), kNoSlot);
  parallel_ranges(size(), [&](size_t begin, size_t end) {
    for (size_t slot = begin; slot < end; ++slot) {
      if (wanted.is_large() && slot + kAhead < end) wanted.prefetch(keys_[slot + kAhead]);
      const uint32_t position = wanted.find(keys_[slot]);
      if (position != kNoSlot) slots[position] = static_cast<Slot>(slot);
    }
  });

  for (size_t i = 0; i < keys.size(); ++i) {
    if (first[i] != i) {
      slots[i] = slots[first[i]];
    } else if (slots[i] == kNoSlot) {
      slots[i] = static_cast<Slot>(size());
      keys_.push_back(keys[i]);
    }
  }
  resize(size());
  return slots;
}

void KeyIndex::set_belief(Slot slot, int64_t belief) {
  beliefs_[slot] = belief;
  changed_[slot] = 1;
}

void KeyIndex::set_value(Slot slot, uint64_t value) {
  if (values_[slot] != value) fingerprints_[slot] = {};
  values_[slot] = value;
  rows_[slot] = kUnseen;
  changed_[slot] = 1;
}

void KeyIndex::clear_row(Slot slot) {
  rows_[slot] = kAbsent;
  changed_[slot] = 1;
}

void KeyIndex::learn(std::span<const Slot> slots, std::span<const Draft* const> drafts) {
  parallel_ranges(slots.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      set_value(slots[i], drafts[i]->value_hash);
      fingerprints_[slots[i]] = drafts[i]->fingerprint;
      evidence_[slots[i]] = drafts[i]->evidence;
    }
  });
  enter(slots);
}

void KeyIndex::enter(std::span<const Slot> slots) {
  if ((entries_ + slots.size()) * 4 > table_.size() * 3) return rebuild_table();
  const size_t mask = table_.size() - 1;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i + kAhead < slots.size()) {
      __builtin_prefetch(&table_[fingerprints_[slots[i + kAhead]].low & mask]);
    }
    if (fingerprints_[slots[i]] == Hash128{}) continue;
    size_t place = fingerprints_[slots[i]].low & mask;
    while (table_[place] != kNoSlot && table_[place] != slots[i]) place = (place + 1) & mask;
    entries_ += table_[place] == kNoSlot ? 1 : 0;
    table_[place] = slots[i];
  }
}

void KeyIndex::rebuild_table() {
  table_.assign(table_size(size() - size() / 8), kNoSlot);
  entries_ = 0;
  Buffer<Slot> all(size());
  std::ranges::iota(all, 0);
  enter(all);
}

Slot KeyIndex::find(Hash128 fingerprint) const {
  const size_t mask = table_.size() - 1;
  size_t place = fingerprint.low & mask;
  while (table_[place] != kNoSlot && fingerprints_[table_[place]] != fingerprint) {
    place = (place + 1) & mask;
  }
  return table_[place];
}

Buffer<KeyIndex::Mark> KeyIndex::fresh_marks() const {
  Buffer<Mark> marks;
  marks.append(rows_);
  return marks;
}

void KeyIndex::probe(std::span<const Hash128> fingerprints, std::span<Mark> marks,
                     formats::Evidence& evidence, Buffer<uint32_t>& misses) const {
  const Hash128* const known = fingerprints_.data();
  const formats::Evidence* const known_evidence = evidence_.data();
  formats::Evidence shown = 0;
  const auto claim = [&, marks](size_t slot) {
    const std::atomic_ref mark(marks[slot]);
    if (mark.load(std::memory_order_relaxed) != kUnseen) return false;
    mark.store(kSeen, std::memory_order_relaxed);
    shown |= known_evidence[slot];
    return true;
  };

  // First follow the order of the slots, stepping over a few that changed or went. The table is
  // asked only to find the trail, and ever more rarely in a file that does not follow it.
  constexpr size_t kWindow = 4;
  const size_t slots = entries_ == 0 ? 0 : size();
  size_t next = slots, lost = kWindow - 1;
  for (uint32_t i = 0; i < fingerprints.size(); ++i) {
    const Hash128 fingerprint = fingerprints[i];
    const size_t end = std::min(slots, next + kWindow);
    size_t slot = next;
    while (slot < end && known[slot] != fingerprint) ++slot;
    if (slot < end) [[likely]] {
      __builtin_prefetch(known + slot + 4 * kAhead);
      lost = 0;
    } else {
      ++lost;
      slot =
          lost >= kWindow && std::has_single_bit(lost) && slots != 0 ? find(fingerprint) : kNoSlot;
    }
    if (slot != kNoSlot) next = slot + 1;
    if (slot == kNoSlot || !claim(slot)) misses.push_back(i);
  }

  // Then look up the rest, with the waits for memory overlapping.
  const size_t mask = table_.size() - 1, count = slots == 0 ? 0 : misses.size();
  const auto place = [&](size_t i) { return fingerprints[misses[i]].low & mask; };
  size_t kept = 0;
  for (size_t step = 0; step < count + 2 * kAhead; ++step) {
    if (step < count) __builtin_prefetch(&table_[place(step)]);
    if (const size_t i = step - kAhead; i < count) {
      for (size_t at = place(i); table_[at] != kNoSlot; at = (at + 1) & mask) {
        __builtin_prefetch(known + table_[at]);
        __builtin_prefetch(known_evidence + table_[at]);
        __builtin_prefetch(&marks[table_[at]], 1);
      }
    }
    if (const size_t i = step - 2 * kAhead; i < count) {
      const Slot slot = find(fingerprints[misses[i]]);
      if (slot == kNoSlot || !claim(slot)) misses[kept++] = misses[i];
    }
  }
  if (count != 0) misses.resize(kept);
  evidence |= shown;
}

}  // namespace varve::history
