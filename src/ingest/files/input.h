// An object's bytes through a sliding window, with their offsets.
#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"
#include "formats/bytes/stream.h"

namespace varve::ingest {

// Offsets count decompressed bytes.
class Input {
 public:
  // Compression is detected from the first bytes, whatever the name says.
  static Result<Input> open(std::unique_ptr<store::ObjectReader> object);

  // Returns what has been read and not consumed. It is valid until the window grows.
  [[nodiscard]] std::string_view window() const { return buffer_.bytes().substr(begin_); }

  // Returns the offset of the window's first byte.
  [[nodiscard]] uint64_t offset() const { return offset_; }

  // Adds to the window. Fails if the window is past the limit of a record.
  Result<Next> grow();

  // Tells whether `size` bytes are left, and grows the window to hold them.
  Result<bool> has_at_least(size_t size);

  // Returns the next position of `text` in the window, which grows until it holds it. It returns
  // npos if the text never comes.
  Result<size_t> find(std::string_view text, size_t from = 0);

  void consume(size_t size) {
    begin_ += size;
    offset_ += size;
  }

  // Moves on to `offset` without reading what lies between. It returns false if the bytes are
  // compressed.
  bool seek(uint64_t offset);

  [[nodiscard]] uint64_t stored_bytes() const {
    return stream_ ? stream_->stored_bytes() : offset_;
  }

  [[nodiscard]] formats::Compression compression() const { return compression_; }

  std::unique_ptr<store::ObjectReader> release() && { return std::move(object_); }

 private:
  std::unique_ptr<store::ObjectReader> object_;
  std::unique_ptr<formats::ByteStream> stream_;  // It is null for bytes that are not compressed.
  formats::Compression compression_ = formats::Compression::None;
  Buffer<char> buffer_;
  size_t begin_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace varve::ingest
