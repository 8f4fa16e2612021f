// A hash table from keys, in Buffers, so that a limit on memory holds for it too.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "load/key_set.h"

namespace varve::load {

// Any number of threads may read it at once. It iterates in the order in which keys were added.
template <class Value>
class KeyMap {
 public:
  struct Entry {
    Hash128 key;
    [[no_unique_address]] Value value;
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] const Entry* begin() const { return entries_.begin(); }
  [[nodiscard]] const Entry* end() const { return entries_.end(); }

  // Returns null if the key is not there.
  [[nodiscard]] const Value* find(Hash128 key) const {
    const uint32_t position = empty() ? kNone : table_[place_of(key)];
    return position == kNone ? nullptr : &entries_[position].value;
  }
  [[nodiscard]] bool contains(Hash128 key) const { return find(key) != nullptr; }

  // Adds the key if it is not there, with a value that is zero.
  Value& operator[](Hash128 key) {
    make_room(entries_.size() + 1);
    uint32_t& position = table_[place_of(key)];
    if (position == kNone) {
      position = static_cast<uint32_t>(entries_.size());
      entries_.push_back({key, {}});
    }
    return entries_[position].value;
  }

  void insert(Hash128 key) { (*this)[key]; }
  void insert_range(std::span<const Hash128> keys) {
    make_room(entries_.size() + keys.size());
    for (const Hash128 key : keys) insert(key);
  }

 private:
  static constexpr uint32_t kNone = KeySet::kNone;

  [[nodiscard]] size_t place_of(Hash128 key) const {
    const size_t mask = table_.size() - 1;
    size_t place = key.low & mask;
    while (table_[place] != kNone && entries_[table_[place]].key != key) place = (place + 1) & mask;
    return place;
  }

  void make_room(size_t count) {
    if (count * 2 <= table_.size()) return;
    table_.assign(table_size(count), kNone);
    for (uint32_t i = 0; i < entries_.size(); ++i) table_[place_of(entries_[i].key)] = i;
  }

  Buffer<Entry> entries_;
  Buffer<uint32_t> table_;
};

using KeyBag = KeyMap<std::monostate>;

}  // namespace varve::load
