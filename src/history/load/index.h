// A table's state at one valid time: for each key, the hash of its values and the fingerprint of
// the record that last said so. It is what lets a load skip the records that have not changed.
#pragma once

#include <cstdint>
#include <span>

#include "base/bits.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/time.h"
#include "history/load/draft.h"

namespace varve::history {

// A key's place in the index, which it keeps for a whole load, with or without a row. Slots are in
// the order that keys first came, so the next record of a file is most often in the next slot.
using Slot = uint32_t;

inline constexpr int64_t kNoBelief = -1;

class KeyIndex {
 public:
  [[nodiscard]] size_t size() const { return keys_.size(); }
  [[nodiscard]] Hash128 key(Slot slot) const { return keys_[slot]; }
  [[nodiscard]] bool has_row(Slot slot) const { return rows_[slot] != 0; }
  [[nodiscard]] uint64_t value(Slot slot) const { return values_[slot]; }

  // The open belief of a key that this load has not touched.
  [[nodiscard]] int64_t belief(Slot slot) const { return beliefs_[slot]; }

  // A key that is new gets a slot without a row.
  Buffer<Slot> slots_of(std::span<const Hash128> keys);

  // These three may be called from several threads, for different slots.
  void set_belief(Slot slot, int64_t belief);
  void set_value(Slot slot, uint64_t value);
  void clear_row(Slot slot);

  // Gives each slot the row, and the fingerprint, of its draft.
  void learn(std::span<const Slot> slots, std::span<const Draft* const> drafts);

  // What a load of a past day overwrites, though it is still true of today.
  struct Known {
    Hash128 fingerprint;
    uint64_t value;
    int64_t belief;
    Slot slot;
    formats::Evidence evidence;
    bool changed;
  };
  [[nodiscard]] Known known(Slot slot) const;
  void recall(const Known& known);  // Unless the slot now has other values.

  // The slots that have a row.
  [[nodiscard]] Bits rows() const { return Bits(rows_); }

  // Takes the slots that have these fingerprints out of `unseen`, and lists the positions of all
  // other fingerprints in `misses`, which starts empty. May be called from several threads.
  void probe(std::span<const Hash128> fingerprints, Bits& unseen, Buffer<uint32_t>& misses) const;

  // What the records of these slots showed.
  [[nodiscard]] formats::Evidence evidence_of(const Bits& slots) const;

  Instant watermark = kBeginning;    // No belief starts or ends later.
  formats::Conventions conventions;  // Of the last file read.

 private:
  friend class IndexCache;

  void resize(size_t slots);
  void enter(std::span<const Slot> slots);
  void rebuild_table();
  [[nodiscard]] Slot candidate(Hash128 fingerprint, size_t& place) const;
  [[nodiscard]] Slot find(Hash128 fingerprint) const;
  void follow_order(std::span<const Hash128> fingerprints, Bits& unseen,
                    Buffer<uint32_t>& misses) const;
  void look_up(std::span<const Hash128> fingerprints, Bits& unseen, Buffer<uint32_t>& misses) const;

  // One of each for every slot.
  Buffer<Hash128> keys_;
  Buffer<Hash128> fingerprints_;
  Buffer<uint64_t> values_;
  Buffer<int64_t> beliefs_;
  Buffer<formats::Evidence> evidence_;
  Buffer<uint8_t> rows_;     // 1 if it has one.
  Buffer<uint8_t> changed_;  // Since the cache's base was written.

  // Fingerprint to slot, by open addressing. The table is larger than any slot's number, and an
  // entry's bits above that are some of the fingerprint's. One whose slot has moved on stays.
  Buffer<Slot> table_;
  uint64_t entries_ = 0;
};

}  // namespace varve::history
