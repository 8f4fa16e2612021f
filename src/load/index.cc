#include "load/index.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "base/parallel.h"

namespace varve::load {
namespace {

constexpr Slot kNoSlot = ~Slot{0};

// How many steps ahead a loop asks for memory that it will reach at random.
constexpr size_t kAhead = 16, kFarAhead = 32;

size_t table_size(size_t entries) { return std::bit_ceil(std::max<size_t>(entries * 2, 16)); }

uint32_t tag_of(Hash128 fingerprint, size_t mask) { return fingerprint.high & ~mask; }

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
  const size_t before = rows_.size();
  const auto grow = [slots](auto&... columns) { (columns.resize(slots), ...); };
  grow(keys_, fingerprints_, values_, beliefs_, evidence_, rows_, changed_);
  parallel_ranges(slots - before, [&](size_t begin, size_t end) {
    const auto fill = [&]<class T>(Buffer<T>& column, T value) {
      std::fill(&column[before + begin], &column[before + end], value);
    };
    fill(fingerprints_, {});
    fill(values_, {});
    fill(beliefs_, kNoBelief);
    fill(evidence_, {});
    fill(rows_, {});
    fill(changed_, uint8_t{1});
  });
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

  keys_.reserve(size() + std::ranges::count(slots, kNoSlot));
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
  rows_[slot] = 1;
  changed_[slot] = 1;
}

void KeyIndex::clear_row(Slot slot) {
  rows_[slot] = 0;
  changed_[slot] = 1;
}

KeyIndex::Known KeyIndex::known(Slot slot) const {
  return {fingerprints_[slot], values_[slot],      beliefs_[slot], slot,
          evidence_[slot],     changed_[slot] != 0};
}

void KeyIndex::recall(const Known& known) {
  const Slot slot = known.slot;
  if (!has_row(slot) || values_[slot] != known.value) return;
  fingerprints_[slot] = known.fingerprint;
  evidence_[slot] = known.evidence;
  changed_[slot] = known.changed || beliefs_[slot] != known.belief ? 1 : 0;
}

void KeyIndex::learn(std::span<const Slot> slots, std::span<const ParsedRow* const> parsed_rows) {
  parallel_ranges(slots.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      set_value(slots[i], parsed_rows[i]->value_hash);
      fingerprints_[slots[i]] = parsed_rows[i]->fingerprint;
      evidence_[slots[i]] = parsed_rows[i]->evidence;
    }
  });
  enter(slots);
}

void KeyIndex::enter(std::span<const Slot> slots) {
  if (std::max<size_t>(entries_ + slots.size(), size()) * 4 >= table_.size() * 3)
    return rebuild_table();
  const size_t mask = table_.size() - 1;
  parallel_ranges(slots.size(), [&](size_t begin, size_t end) {
    uint64_t added = 0;
    for (size_t i = begin; i < end; ++i) {
      if (i + kAhead < end)
        __builtin_prefetch(&table_[fingerprints_[slots[i + kAhead]].low & mask], 1);
      const Hash128 fingerprint = fingerprints_[slots[i]];
      if (fingerprint == Hash128{}) continue;
      const uint32_t entry = tag_of(fingerprint, mask) | slots[i];
      uint32_t there = kNoSlot;
      for (size_t place = fingerprint.low; there != entry; ++place) {
        there = kNoSlot;
        if (std::atomic_ref(table_[place & mask]).compare_exchange_strong(there, entry)) break;
      }
      added += there == kNoSlot ? 1 : 0;
    }
    std::atomic_ref(entries_) += added;
  });
}

void KeyIndex::rebuild_table() {
  table_.assign(table_size(size() - size() / 8), kNoSlot);
  entries_ = 0;
  Buffer<Slot> all(size());
  std::ranges::iota(all, 0);
  enter(all);
}

// Returns the next slot from `place` on that may have the fingerprint.
inline Slot KeyIndex::candidate(Hash128 fingerprint, size_t& place) const {
  const size_t mask = table_.size() - 1;
  for (;; ++place) {
    const uint32_t entry = table_[place & mask];
    if (entry == kNoSlot) return kNoSlot;
    if ((entry & ~mask) == tag_of(fingerprint, mask)) return entry & mask;
  }
}

Slot KeyIndex::find(Hash128 fingerprint) const {
  for (size_t place = fingerprint.low;; ++place) {
    const Slot slot = candidate(fingerprint, place);
    if (slot == kNoSlot || fingerprints_[slot] == fingerprint) return slot;
  }
}

void KeyIndex::probe(std::span<const Hash128> fingerprints, Bits& unseen,
                     Buffer<uint32_t>& misses) const {
  if (entries_ == 0) {
    misses.resize(fingerprints.size());
    std::ranges::iota(misses, 0);
    return;
  }
  follow_order(fingerprints, unseen, misses);
  look_up(fingerprints, unseen, misses);
}

// Matches records with slots in slot order, stepping over the few that changed or went. The hash
// table is asked only to find the trail again, and ever more rarely in a file that does not follow
// it.
void KeyIndex::follow_order(std::span<const Hash128> fingerprints, Bits& unseen,
                            Buffer<uint32_t>& misses) const {
  constexpr size_t kWindow = 4, kGivenUp = 32;
  const Hash128* const known = fingerprints_.data();
  const size_t slots = size();
  size_t next = slots, lost = kWindow - 1;
  for (uint32_t i = 0; i < fingerprints.size();) {
    // A shuffled file has no trail, so after a while even the next slots are seldom tried.
    const size_t end =
        lost < kGivenUp || (lost & (lost - 1)) == 0 ? std::min(slots, next + kWindow) : 0;
    size_t slot = next;
    while (slot < end && known[slot] != fingerprints[i]) ++slot;
    if (slot < end) {
      lost = 0;
    } else {
      ++lost;
      slot = lost >= kWindow && (lost & (lost - 1)) == 0 ? find(fingerprints[i]) : kNoSlot;
    }
    if (slot == kNoSlot) {
      misses.push_back(i++);
      continue;
    }
    const size_t most = std::min(fingerprints.size() - i, slots - slot);
    size_t run = 1;
    for (; run < most && known[slot + run] == fingerprints[i + run]; ++run)
      __builtin_prefetch(known + slot + run + 4 * kAhead);
    for (size_t k = unseen.erase_run(slot, slot + run) ? run : 0; k < run; ++k) {
      if (!unseen.erase(slot + k)) misses.push_back(i + k);
    }
    i += run;
    next = slot + run;
  }
}

// Keeps in `misses` only the fingerprints that the hash table lacks too. It works in several
// passes, so that the waits for memory overlap.
void KeyIndex::look_up(std::span<const Hash128> fingerprints, Bits& unseen,
                       Buffer<uint32_t>& misses) const {
  const size_t mask = table_.size() - 1, count = misses.size();
  Buffer<Slot> slots(count);
  for (size_t i = 0; i < count; ++i) {
    if (i + kFarAhead < count)
      __builtin_prefetch(&table_[fingerprints[misses[i + kFarAhead]].low & mask]);
    size_t place = fingerprints[misses[i]].low;
    slots[i] = candidate(fingerprints[misses[i]], place);
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i + kFarAhead < count && slots[i + kFarAhead] != kNoSlot)
      __builtin_prefetch(&fingerprints_[slots[i + kFarAhead]]);
    const Hash128 fingerprint = fingerprints[misses[i]];
    Slot slot = slots[i];
    if (slot != kNoSlot && fingerprints_[slot] != fingerprint) slot = find(fingerprint);
    if (slot == kNoSlot || !unseen.erase(slot)) misses[kept++] = misses[i];
  }
  misses.resize(kept);
}

formats::Evidence KeyIndex::evidence_of(const Bits& slots) const {
  formats::Evidence evidence = 0;
  slots.for_each([&](size_t slot) { evidence |= evidence_[slot]; });
  return evidence;
}

}  // namespace varve::load
