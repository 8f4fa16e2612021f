// The distinct values of one column of a row group.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

namespace varve::delta {

class Dictionary {
 public:
  // No call may add more values than this, and none may be made once is_full().
  static constexpr size_t kMostAdded = 4096;

  // These append each value's index to `indices`. The cells of one dictionary must all have the
  // same `width`, which is 4 or 8.
  void add(std::span<const std::string_view> texts, Buffer<uint16_t>& indices);
  void add(std::string_view cells, size_t width, Buffer<uint16_t>& indices);

  [[nodiscard]] size_t size() const { return entries_.size(); }
  [[nodiscard]] bool is_full() const {
    return size() > kSlots / 2 - kMostAdded || page_.size() > size_t{1} << 20;
  }
  [[nodiscard]] std::string_view cell(size_t index) const {
    return {&page_[entries_[index].offset], entries_[index].size};
  }

  // Returns the values in order of index, in the encoding PLAIN.
  [[nodiscard]] std::string_view page() const { return page_.bytes(); }

  void clear();

 private:
  static constexpr int kSlotBits = 15;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;

  struct Entry {
    uint64_t word;  // It is the value itself if that has at most 8 bytes, and otherwise its hash.
    uint32_t offset;
    uint32_t size;
  };

  template <bool kIsText>
  uint16_t index_of(uint64_t word, std::string_view cell);

  Buffer<uint16_t> slots_;  // Each holds an index plus one, or 0.
  Buffer<Entry> entries_;
  Buffer<char> page_;
};

}  // namespace varve::delta
