// The distinct keys of a list. Most days touch few keys, so passing the index by a set of those
// costs less than keeping a table of them all.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/hash.h"

namespace varve::load {

class KeySet {
 public:
  static constexpr uint32_t kNone = ~uint32_t{0};

  // `keys` must outlive the set.
  explicit KeySet(std::span<const Hash128> keys);

  // Tells whether any key comes twice.
  [[nodiscard]] bool has_repeats() const { return has_repeats_; }

  // Returns the position at which the key first comes, or kNone.
  [[nodiscard]] uint32_t find(Hash128 key) const {
    for (size_t place = key.low;; ++place) {
      const uint32_t position = table_[place & mask_];
      if (position == kNone || keys_[position] == key) return position;
    }
  }

  // Sets found[find(key)] to the key's position in `others`, for each of them that is in the set.
  void find_each(std::span<const Hash128> others, std::span<uint32_t> found) const;

 private:
  void insert(size_t begin, size_t end);

  std::span<const Hash128> keys_;
  size_t mask_;
  Buffer<uint32_t> table_;
  bool has_repeats_ = false;
};

// Returns the size of an open-addressed table for so many entries. It is a power of two.
size_t table_size(size_t entries);

}  // namespace varve::load
