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
#include "formats/format.h"
#include "formats/text/scanner.h"
#include "store/ranges.h"

namespace varve::formats {

inline constexpr uint64_t kLeastTextPiece = uint64_t{1} << 20;

class TextSource {
 public:
  struct Block {
    uint64_t number = 0;  // Blocks are numbered from 0, in the file's order.
    bool last = false;
    uint64_t stored_bytes = 0;
    Status status;  // A block that failed still has its place in the order.
  };

  static Result<std::unique_ptr<TextSource>> open(StoredFile file,
                                                  std::string_view declared_encoding);

  // Returns the text's first `size` bytes, or all if there are fewer, without a byte-order mark.
  // The result is valid until the next call. Call it only before the first read().
  Result<std::string_view> peek(size_t size);

  // Leaves out bytes that peek() has shown. Call it only before the first read().
  void skip(size_t size) { skipped_ += size; }

  // Gives only the text from the first record's start that is found in the piece to the first that
  // is found after it. Call it only before the first read().
  Result<Cut> keep_to(Piece piece, Syntax syntax);

  // Appends the next block to `into`, or returns nothing after the last. Plain files are read and
  // hashed outside the lock.
  std::optional<Block> read(Buffer<char>& into);

  // Returns false if the encoding must be decided record by record, as RecordDecoder does.
  [[nodiscard]] bool known_utf8() const { return known_utf8_; }

  // Returns the Checksum of the stored object. Every block must have been read.
  [[nodiscard]] std::string checksum() const;

 private:
  Status start(Compression compression, std::string_view declared_encoding);
  Status extend_head(size_t size);
  Block unpack(Buffer<char>& into);
  Block read_range(Buffer<char>& into, std::unique_lock<std::mutex> lock);
  Result<uint64_t> record_start_near(uint64_t offset, uint64_t reach, Syntax syntax);
  void hash_blocks(uint64_t offset, std::string_view bytes);

  std::unique_ptr<store::ObjectReader> object_;
  std::unique_ptr<ByteStream> stream_;   // It is null if the stored bytes are the text.
  std::optional<store::Ranges> ranges_;  // Without a stream, it gives the blocks after the head.
  bool known_utf8_ = false;
  Buffer<char> head_;  // It holds what peek() has read, which becomes block 0.
  size_t skipped_ = 0;
  // If there is no stream and no cut, it holds the hashes of the checksum's blocks.
  std::vector<Hash128> hashes_;

  std::mutex mutex_;
  uint64_t next_number_ = 0;
  uint64_t offset_ = 0;  // It is the position in the stored object.
  uint64_t end_ = 0;     // If there is no stream, reading ends at this position.
  bool ended_ = false;
};

}  // namespace varve::formats
