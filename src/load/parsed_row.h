// Records that were parsed, held until the load knows their periods.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "formats/values/evidence.h"

namespace varve::load {

inline constexpr Hash128 kTruncateKey{};  // A truncate is of no row, and is kept under this key.

// In a RowArena, each ParsedRow is followed directly by its row of cells.
struct ParsedRow {
  Hash128 key;
  Hash128 fingerprint;  // It is zero if the record must be parsed again whenever it is met.
  uint64_t value_hash;
  uint64_t record;
  uint32_t file;  // It is the number that the load gave to the file's name.
  uint32_t size;
  formats::Evidence evidence;
  bool deleted;

  [[nodiscard]] std::string_view row() const {
    return {reinterpret_cast<const char*>(this + 1), size};
  }
};

// Calls visit(i, *rows[i]) for each row, on every core.
template <class Visit>
void for_each_parsed(std::span<const ParsedRow* const> rows, const Visit& visit) {
  constexpr size_t kAhead = 24;
  parallel_ranges(rows.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      if (i + kAhead < end) {
        __builtin_prefetch(rows[i + kAhead]);
        __builtin_prefetch(&rows[i + kAhead]->deleted);
      }
      visit(i, *rows[i]);
    }
  });
}

// Parsed rows never move, and live as long as the arena that holds them.
class RowArena {
 public:
  const ParsedRow* add(const ParsedRow& header, std::string_view row);

  // Takes over all that `other` holds.
  void adopt(RowArena&& other);

  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  std::vector<Buffer<char>> blocks_;
  size_t room_ = 0;  // This many bytes are free in the last block.
  size_t bytes_ = 0;
};

}  // namespace varve::load
