#include "store/ranges.h"

#include <algorithm>

#include "base/parallel.h"

namespace varve::store {

Status Ranges::Range::append_to(Buffer<char>& into) {
  if (size_ == 0) return {};
  if (!fetched_.valid()) return object_->read(offset_, {into.extend(size_), size_});
  Buffer<char> bytes = TRY(fetched_.get());
  const size_t lead = bytes.size() - size_;
  if (lead != into.size()) {
    into.append(bytes.bytes().substr(lead));
    return {};
  }
  std::ranges::copy(into, bytes.begin());
  into.swap(bytes);
  return {};
}

Ranges::Range Ranges::cut() {
  Range range;
  range.object_ = &object_;
  range.offset_ = offset_;
  offset_ = std::min(end_, (offset_ / unit_ + 1) * unit_);
  range.size_ = offset_ - range.offset_;
  return range;
}

Ranges::Range Ranges::next(size_t lead) {
  Range range = ahead_.empty() ? cut() : std::move(ahead_.front());
  if (!ahead_.empty()) ahead_.pop_front();
  while (offset_ < end_ && ahead_.size() + 1 < object_.concurrency()) {
    Range& later = ahead_.emplace_back(cut());
    const auto fetch = [object = &object_, offset = later.offset_, size = later.size_,
                        lead] -> Result<Buffer<char>> {
      Buffer<char> bytes(lead + size);
      TRY(object->read(offset, std::span(bytes).subspan(lead)));
      return bytes;
    };
    later.fetched_ = start_task(fetch);
  }
  return range;
}

}  // namespace varve::store
