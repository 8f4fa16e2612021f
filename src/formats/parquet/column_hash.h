// Fingerprints of rows that are held by column, so that an unchanged row is never put together.
//
// It is UMAC's NH: a row's fingerprint is the sum of the products of its pairs of words, each word
// first added to a key of its own. Rows that were not chosen with the keys in hand collide at worst
// once in 2^64, which is the risk that a stored row's hash has too.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/hash.h"
#include "base/row.h"

namespace varve::formats {

class ColumnHasher {
 public:
  static constexpr size_t kShort = 48;

  // `sums` has an element for each row, and they start at zero.
  ColumnHasher(Hash128 salt, size_t column, std::span<Hash128> sums) : sums_(sums.data()) {
    for (size_t i = 0; i < keys_.size(); ++i)
      keys_[i] = hash128(bytes_of(std::array{salt.high, salt.low, column, i}));
  }

  // Adds any cell of a row. A NULL has a null data pointer.
  [[gnu::always_inline]] void add(size_t row, std::string_view cell) const {
    if (cell.data() == nullptr) return;
    if (cell.size() > kShort) return add_long(row, cell);
    std::array<char, kShort> padded{};
    std::memcpy(padded.data(), cell.data(), cell.size());
    add_short(row, padded.data(), cell.size(), 1, cell.size());
  }

  // Does the same with no branch on the size, for a cell that has kShort readable bytes. `present`
  // is 0 for a NULL, and `longest` is any bound on the size.
  [[gnu::always_inline]] void add_short(size_t row, const char* bytes, size_t size, size_t present,
                                        size_t longest) const {
    static constexpr auto kMasks = [] {
      std::array<char, 2 * kShort> masks{};
      std::fill_n(masks.begin(), kShort, '\xFF');
      return masks;
    }();
    const char* const mask = &kMasks[kShort - size];
    const auto word = [&](size_t at) {
      return cell_as<uint64_t>({bytes + at, 8}) & cell_as<uint64_t>({mask + at, 8});
    };
    // Each pair counts only by how it differs from zeros, so the bound does not change the sum.
    Sum sum = present * (size + 1) * Sum{keys_[0].high};
    for (size_t pair = 0; pair < kShort / 16 && 16 * pair < longest; ++pair) {
      const Hash128 key = keys_[pair + 1];
      sum += Sum{word(16 * pair) + key.high} * (word(16 * pair + 8) + key.low) - zeros(key);
    }
    add_sum(row, sum);
  }

  // Makes the sums fit to be looked up by any of their bits. Different sums stay different.
  static void finish(std::span<Hash128> sums) {
    const auto mixed = [](uint64_t word) {
      const Sum product = Sum{word} * 0x9E3779B97F4A7C15;
      return static_cast<uint64_t>(product >> 64 ^ product);
    };
    for (Hash128& sum : sums) {
      sum.high += mixed(sum.low);
      sum.low += mixed(sum.high);
    }
  }

 private:
  using Sum = unsigned __int128;

  static Sum zeros(Hash128 key) { return Sum{key.high} * key.low; }

  void add_long(size_t row, std::string_view cell) const {
    const Hash128 hash = hash128(cell, keys_[0].low);
    add_sum(row, Sum{hash.high} << 64 | hash.low);
  }

  [[gnu::always_inline]] void add_sum(size_t row, Sum sum) const {
    sum += Sum{sums_[row].high} << 64 | sums_[row].low;
    sums_[row] = {static_cast<uint64_t>(sum >> 64), static_cast<uint64_t>(sum)};
  }

  Hash128* sums_;
  std::array<Hash128, 1 + kShort / 16> keys_{};
};

}  // namespace varve::formats
