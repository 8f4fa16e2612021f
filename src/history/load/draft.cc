#include "history/load/draft.h"

#include <algorithm>
#include <iterator>
#include <new>

namespace varve::history {

const Draft* DraftArena::add(const Draft& header, std::string_view row) {
  const size_t size = (sizeof(Draft) + row.size() + alignof(Draft) - 1) & ~(alignof(Draft) - 1);
  if (size > room_) {
    // An ordinary day fits in small blocks, which waste little room.
    constexpr size_t kSmall = size_t{64} << 10, kLarge = size_t{8} << 20;
    room_ = std::max(size, bytes_ < kLarge ? kSmall : kLarge);
    blocks_.emplace_back().reserve(room_);
  }
  room_ -= size;
  bytes_ += size;
  char* const place = blocks_.back().extend(size);
  auto* const draft = new (place) Draft(header);
  draft->size = static_cast<uint32_t>(row.size());
  std::ranges::copy(row, place + sizeof(Draft));
  return draft;
}

void DraftArena::adopt(DraftArena&& other) {
  blocks_.insert(blocks_.begin(), std::make_move_iterator(other.blocks_.begin()),
                 std::make_move_iterator(other.blocks_.end()));
  bytes_ += other.bytes_;
  other = {};
}

}  // namespace varve::history
