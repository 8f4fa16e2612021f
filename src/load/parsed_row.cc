#include "load/parsed_row.h"

#include <algorithm>
#include <iterator>
#include <new>

namespace varve::load {

const ParsedRow* RowArena::add(const ParsedRow& header, std::string_view row) {
  const size_t size =
      (sizeof(ParsedRow) + row.size() + alignof(ParsedRow) - 1) & ~(alignof(ParsedRow) - 1);
  if (size > room_) {
    // An ordinary day fits in small blocks, which waste little room.
    constexpr size_t kSmall = size_t{64} << 10, kLarge = size_t{8} << 20;
    room_ = std::max(size, bytes_ < kLarge / 4 ? kSmall : kLarge);
    blocks_.emplace_back().reserve(room_);
  }
  room_ -= size;
  bytes_ += size;
  char* const place = blocks_.back().extend(size);
  auto* const parsed_row = new (place) ParsedRow(header);
  parsed_row->size = static_cast<uint32_t>(row.size());
  std::ranges::copy(row, place + sizeof(ParsedRow));
  return parsed_row;
}

void RowArena::adopt(RowArena&& other) {
  blocks_.insert(blocks_.begin(), std::make_move_iterator(other.blocks_.begin()),
                 std::make_move_iterator(other.blocks_.end()));
  bytes_ += other.bytes_;
  other = {};
}

}  // namespace varve::load
