#include "history/load/draft.h"

#include <algorithm>
#include <iterator>
#include <new>

namespace varve::history {

const Draft* DraftArena::add(const Draft& header, std::string_view row) {
  const size_t size = (sizeof(Draft) + row.size() + alignof(Draft) - 1) & ~(alignof(Draft) - 1);
  if (size > room_) {
    constexpr size_t kLeast = size_t{64} << 10, kMost = size_t{4} << 20;
    room_ = std::max(size, bytes_ < kMost / 4 ? std::max(kLeast, bytes_) : kMost);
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
