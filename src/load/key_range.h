// One of several equal ranges of key hashes. The default range holds every key.
#pragma once

#include <cstdint>

#include "base/hash.h"

namespace varve::load {

struct KeyRange {
  uint32_t number = 0;
  uint32_t count = 1;

  [[nodiscard]] bool is_whole() const { return count == 1; }
  [[nodiscard]] bool contains(Hash128 key) const { return of(key, count) == number; }

  // Returns the number of the key's range, among `count`.
  static uint32_t of(Hash128 key, uint32_t count) { return (key.high >> 32) * count >> 32; }
};

}  // namespace varve::load
