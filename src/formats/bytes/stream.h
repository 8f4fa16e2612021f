// An object's bytes from first to last, decompressed as its suffix says.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"
#include "base/hash.h"
#include "store/object_store.h"

namespace varve::formats {

enum class Compression { None, Gzip, Zstd, Bzip2, Xz };

// Returns the compression named by what follows the last dot, in upper or lower case.
Compression compression_of(std::string_view name);

// Only one thread at a time may use a stream.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `into`, unless the stream ends first, and returns how many bytes it gave. Damage, a
  // cut-off file and one that expands past the limit fail with ErrorKind::Data and no place.
  virtual Result<size_t> read(std::span<char> into) = 0;

  // Returns how many bytes of the stored object have been read so far.
  [[nodiscard]] virtual uint64_t stored_bytes() const = 0;

  // Returns the Checksum of the stored object. It requires that the stream has ended.
  [[nodiscard]] virtual std::string checksum() const = 0;
};

// `object` must outlive the stream. Compressed members or frames that follow one another are one
// stream.
std::unique_ptr<ByteStream> open_stream(store::ObjectReader& object, Compression compression);

// `compression` must not be None.
std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> source, Compression compression);

// Returns a stream of the same bytes. A thread starts reading at once, and stays up to `most` bytes
// ahead.
std::unique_ptr<ByteStream> read_ahead(std::unique_ptr<ByteStream> source, size_t most);

}  // namespace varve::formats
