// Records that were parsed, held until the load knows their periods.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/hash.h"
#include "formats/evidence.h"

namespace varve::history {

// In a DraftArena, its row of cells follows it.
struct Draft {
  Hash128 key;
  Hash128 fingerprint;  // Zero if the record must be parsed again whenever it is met.
  uint64_t value_hash;
  uint64_t record;
  uint32_t file;  // A number that the load gives to each file's name.
  uint32_t size;
  formats::Evidence evidence;
  bool deleted;

  [[nodiscard]] std::string_view row() const {
    return {reinterpret_cast<const char*>(this + 1), size};
  }
};

// Drafts stay where they are until the arena that holds them goes.
class DraftArena {
 public:
  const Draft* add(const Draft& header, std::string_view row);

  // Takes over all that `other` holds.
  void adopt(DraftArena&& other);

  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  std::vector<Buffer<char>> blocks_;
  size_t room_ = 0;  // In the last block.
  size_t bytes_ = 0;
};

}  // namespace varve::history
