// A table's state at one valid time: for each key, the hash of its values and the fingerprint of
// the record that last said so. It is what lets a load skip the records that have not changed.
#pragma once

#include <cstdint>
#include <span>

#include "base/bits.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/time.h"
#include "load/parsed_row.h"

namespace varve::load {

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

  // Returns the open belief of a key that this load has not touched.
  [[nodiscard]] int64_t belief(Slot slot) const { return beliefs_[slot]; }

  // Returns each key's slot. A new key gets a slot without a row.
  Buffer<Slot> slots_of(std::span<const Hash128> keys);

  // Does the same for these rows' keys. It is quickest if they are those of `likely`, in order.
  Buffer<Slot> slots_of(std::span<const ParsedRow* const> parsed_rows, const Bits& likely);

  // These three may be called from several threads, for different slots.
  void set_belief(Slot slot, int64_t belief) {
    beliefs_[slot] = belief;
    changed_[slot] = 1;
  }
  void set_value(Slot slot, uint64_t value) {
    if (values_[slot] != value) fingerprints_[slot] = {};
    values_[slot] = value;
    rows_[slot] = changed_[slot] = 1;
  }
  void clear_row(Slot slot) {
    rows_[slot] = 0;
    changed_[slot] = 1;
  }

  // Gives each slot the row, and the fingerprint, of its parsed row. It returns the positions of
  // those whose values are news, and leaves in `former` the value that each slot had.
  Bits learn(std::span<const Slot> slots, std::span<const ParsedRow* const> parsed_rows,
             Buffer<uint64_t>& former);

  // What the index knows of one slot. A load of a past day overwrites this although it is still
  // true of today, so it is saved and recalled afterwards.
  struct Known {
    Hash128 fingerprint;
    uint64_t value;
    int64_t belief;
    Slot slot;
    formats::Evidence evidence;
    bool changed;
  };
  [[nodiscard]] Known known(Slot slot) const;
  void recall(const Known& known);  // It does nothing if the slot now has other values.

  // Returns the slots that have a row.
  [[nodiscard]] Bits rows() const { return Bits(rows_); }

  // Takes the slots that have these fingerprints out of `unseen`, and lists the positions of all
  // other fingerprints in `misses`, which starts empty. It may be called from several threads.
  void probe(std::span<const Hash128> fingerprints, Bits& unseen, Buffer<uint32_t>& misses) const;

  // Returns the combined evidence of these slots' records.
  [[nodiscard]] formats::Evidence evidence_of(const Bits& slots) const;

  Instant watermark = kBeginning;    // No belief starts or ends later than this.
  formats::Conventions conventions;  // They are those of the last file that was read.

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

  // Each of these arrays has an element for every slot.
  Buffer<Hash128> keys_;
  Buffer<Hash128> fingerprints_;
  Buffer<uint64_t> values_;
  Buffer<int64_t> beliefs_;
  Buffer<formats::Evidence> evidence_;
  Buffer<uint8_t> rows_;     // It holds 1 if the slot has a row.
  Buffer<uint8_t> changed_;  // It marks the slots that changed since the cache's base was written.

  // This open-addressed hash table maps a fingerprint to its slot. The table is larger than any
  // slot's number, so an entry's higher bits are free to hold part of the fingerprint. An entry
  // stays even after its slot gets another fingerprint.
  Buffer<Slot> table_;
  uint64_t entries_ = 0;
};

}  // namespace varve::load
