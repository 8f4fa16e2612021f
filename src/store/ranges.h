// Reading an object from one place to another, in the ranges that suit its store.
#pragma once

#include <deque>
#include <future>

#include "base/buffer.h"
#include "store/object_store.h"

namespace varve::store {

// Where each read is a round trip, the next ranges are fetched side by side while the caller works
// on those before. The object must outlive this, and every range that it gives.
class Ranges {
 public:
  class Range {
   public:
    [[nodiscard]] uint64_t offset() const { return offset_; }
    [[nodiscard]] size_t size() const { return size_; }

    // Call it once. Several threads may do so at a time, each for its own range.
    Status append_to(Buffer<char>& into);

   private:
    friend Ranges;

    ObjectReader* object_ = nullptr;
    uint64_t offset_ = 0;
    size_t size_ = 0;
    std::future<Result<Buffer<char>>> fetched_;  // The range's bytes are at the buffer's end.
  };

  // Every range but the last ends at a multiple of `unit`.
  Ranges(ObjectReader& object, uint64_t begin, uint64_t end, size_t unit)
      : object_(object), offset_(begin), end_(end), unit_(unit) {}

  // Returns an empty range after the last. A range that is fetched ahead need not be copied if the
  // buffer that it is appended to holds `lead` bytes.
  Range next(size_t lead);

 private:
  Range cut();

  ObjectReader& object_;
  uint64_t offset_, end_;
  size_t unit_;
  std::deque<Range> ahead_;
};

}  // namespace varve::store
