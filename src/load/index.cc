#include "load/index.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "load/key_set.h"

namespace varve::load {
namespace {

constexpr Slot kNoSlot = KeySet::kNone;

// How many steps ahead a loop asks for memory that it will reach at random.
constexpr size_t kAhead = 16, kFarAhead = 32;

uint32_t tag_of(Hash128 fingerprint, size_t mask) { return fingerprint.high & ~mask; }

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
  const KeySet wanted(keys);
  slots.assign(keys.size(), kNoSlot);
  wanted.find_each(keys_, slots);

  const size_t before = size();
  keys_.resize(before + std::ranges::count(slots, kNoSlot));
  Slot next = before;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (slots[i] != kNoSlot) continue;
    const size_t first = wanted.has_repeats() ? wanted.find(keys[i]) : i;
    if (first == i) keys_[next] = keys[i];
    slots[i] = first == i ? next++ : slots[first];
  }
  resize(next);
  return slots;
}

Buffer<Slot> KeyIndex::slots_of(std::span<const ParsedRow* const> parsed_rows, const Bits& likely) {
  Buffer<Slot> candidates, slots(parsed_rows.size());
  candidates.reserve(likely.count());
  likely.for_each([&](size_t slot) { candidates.push_back(static_cast<Slot>(slot)); });
  Buffer<Hash128> keys(parsed_rows.size());
  for_each_parsed(parsed_rows, [&](size_t i, const ParsedRow& row) { keys[i] = row.key; });

  // The keys that are not found in order are moved to the front of `keys`.
  constexpr size_t kWindow = 16, kGivenUp = 1024;
  size_t others = 0;
  for (size_t i = 0, next = 0, lost = 0; i < keys.size(); ++i) {
    if (next + kFarAhead < candidates.size())
      __builtin_prefetch(&keys_[candidates[next + kFarAhead]]);
    const size_t end = lost < kGivenUp ? std::min(next + kWindow, candidates.size()) : 0;
    size_t at = next;
    while (at < end && keys_[candidates[at]] != keys[i]) ++at;
    if (at < end) {
      slots[i] = candidates[at];
      next = at + 1;
      lost = 0;
    } else {
      slots[i] = kNoSlot;
      keys[others++] = keys[i];
      ++lost;
    }
  }
  Buffer<Slot> found = slots_of(std::span(keys).first(others));
  if (others == keys.size()) return found;
  for (size_t i = 0, other = 0; other < others; ++i) {
    if (slots[i] == kNoSlot) slots[i] = found[other++];
  }
  return slots;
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

Bits KeyIndex::learn(std::span<const Slot> slots, std::span<const ParsedRow* const> parsed_rows,
                     Buffer<uint64_t>& former) {
  Buffer<uint8_t> is_news(slots.size());
  former.resize(slots.size());
  for_each_parsed(parsed_rows, [&](size_t i, const ParsedRow& row) {
    const Slot slot = slots[i];
    former[i] = values_[slot];
    is_news[i] = !has_row(slot) || values_[slot] != row.value_hash;
    set_value(slot, row.value_hash);
    fingerprints_[slot] = row.fingerprint;
    evidence_[slot] = row.evidence;
  });
  enter(slots);
  return Bits(is_news);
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
  // Nearly every record shows only what others have, and 64 of those are passed over at once.
  for (size_t first = 0; first < size(); first += 64) {
    const std::span own(&evidence_[first], std::min<size_t>(64, size() - first));
    uint64_t members = slots.word(first / 64);
    if (members == 0 || (std::reduce(own.begin(), own.end(), evidence,
                                     std::bit_or<formats::Evidence>()) == evidence))
      continue;
    for (; members != 0; members &= members - 1) evidence |= own[std::countr_zero(members)];
  }
  return evidence;
}

}  // namespace varve::load
