// A text file as numbered blocks of decompressed, decoded bytes, for several threads at once.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/byte_stream.h"
#include "store/object_store.h"

namespace varve::formats {

class TextSource {
 public:
  struct Block {
    uint64_t number = 0;  // From 0, in the file's order.
    bool last = false;
    uint64_t stored_bytes = 0;
    Status status;  // A block that failed still has its place in the order.
  };

  static Result<std::unique_ptr<TextSource>> open(std::unique_ptr<store::ObjectReader> object,
                                                  Compression compression,
                                                  std::string_view declared_encoding,
                                                  std::unique_ptr<ByteStream> stream = nullptr);

  // Before the first read: the text's first `size` bytes, or all if there are fewer, without a
  // byte-order mark. Valid until the next call.
  Result<std::string_view> peek(size_t size);

  // Before the first read: leaves out bytes that peek() has shown.
  void skip(size_t size) { skipped_ += size; }

  // Appends the next block to `into`; nothing after the last. Plain files are read and hashed
  // outside the lock.
  std::optional<Block> read(Buffer<char>& into);

  // False if each record must show its encoding: see RecordDecoder.
  [[nodiscard]] bool known_utf8() const { return known_utf8_; }

  // Once every block has been read.
  [[nodiscard]] std::string checksum() const;

 private:
  Status start(Compression compression, std::string_view declared_encoding);
  Block fetch(Buffer<char>& into, std::unique_lock<std::mutex> lock);
  Status read_stored(uint64_t offset, std::span<char> into);

  std::unique_ptr<store::ObjectReader> object_;
  std::unique_ptr<ByteStream> stream_;  // Null if the stored bytes are the text.
  bool known_utf8_ = false;
  Buffer<char> head_;  // What peek() has read, which becomes block 0.
  size_t skipped_ = 0;
  std::vector<Hash128> hashes_;  // Of the checksum's blocks, if there is no stream.

  std::mutex mutex_;
  uint64_t next_number_ = 0;
  uint64_t offset_ = 0;  // In the stored object.
  bool ended_ = false;
};

}  // namespace varve::formats
