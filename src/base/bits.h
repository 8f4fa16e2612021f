// A set of small numbers, one bit each.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace varve {

class Bits {
 public:
  Bits() = default;

  // Makes the set of the positions whose flag is 1. Every flag must be 0 or 1.
  explicit Bits(std::span<const uint8_t> flags) {
    grow(flags.size());
    size_t i = 0;
    for (uint64_t eight = 0; i + 8 <= flags.size(); i += 8) {
      std::memcpy(&eight, &flags[i], 8);
      words_[i / 64] |= eight * 0x0102040810204080 >> 56 << i % 64;
    }
    for (; i < flags.size(); ++i) words_[i / 64] |= uint64_t{flags[i]} << i % 64;
  }

  [[nodiscard]] Bits copy() const {
    Bits copy;
    copy.words_.append(words_);
    return copy;
  }

  // Makes room for the numbers below `bound`.
  void grow(size_t bound) {
    while (words_.size() * 64 < bound) words_.push_back(0);
  }

  [[nodiscard]] bool contains(size_t i) const { return (words_[i / 64] & bit(i)) != 0; }

  // These two return whether they changed the set.
  bool insert(size_t i) {
    return (std::exchange(words_[i / 64], words_[i / 64] | bit(i)) & bit(i)) == 0;
  }
  bool erase(size_t i) {
    return (std::exchange(words_[i / 64], words_[i / 64] & ~bit(i)) & bit(i)) != 0;
  }

  // Takes out all of [from, to) if the set holds all of it, and otherwise nothing.
  bool erase_run(size_t from, size_t to) {
    const auto mask_of = [&](size_t word) {
      const size_t low = std::max(from, word * 64) % 64,
                   high = std::min(to - 1, word * 64 + 63) % 64;
      return (~uint64_t{0} << low) & (~uint64_t{0} >> (63 - high));
    };
    for (size_t word = from / 64; word * 64 < to; ++word) {
      if ((~words_[word] & mask_of(word)) != 0) return false;
    }
    for (size_t word = from / 64; word * 64 < to; ++word) words_[word] &= ~mask_of(word);
    return true;
  }

  // Removes every member of `other`, which must have been grown to the same bound.
  void erase_all(const Bits& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
  }

  // Returns a bit for each of the 64 numbers from 64 * i on.
  [[nodiscard]] uint64_t word(size_t i) const { return words_[i]; }

  [[nodiscard]] size_t count() const {
    size_t count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }

  // Calls `visit` with each member, in ascending order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t rest = words_[i]; rest != 0; rest &= rest - 1)
        visit(i * 64 + std::countr_zero(rest));
    }
  }

 private:
  static uint64_t bit(size_t i) { return uint64_t{1} << i % 64; }

  Buffer<uint64_t> words_;
};

}  // namespace varve
