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

enum class Compression { None, Gzip, Zstd, Bzip2 };

// By what follows the last dot of a name or suffix, in any case.
Compression compression_of(std::string_view name);

// For one thread at a time.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `into`, unless the stream ends first, and returns how many bytes it gave. Damage, a
  // cut-off file and one that expands past the limit fail with ErrorKind::Data and no place.
  virtual Result<size_t> read(std::span<char> into) = 0;

  // How much of the stored object has been taken.
  [[nodiscard]] virtual uint64_t stored_bytes() const = 0;

  // The Checksum of the stored object, once the stream has ended.
  [[nodiscard]] virtual std::string checksum() const = 0;
};

// `object` must outlive the stream. Compressed members or frames that follow one another are one
// stream.
std::unique_ptr<ByteStream> open_stream(store::ObjectReader& object, Compression compression);

// The same bytes, read from now on by a thread that stays up to `most` ahead.
std::unique_ptr<ByteStream> read_ahead(std::unique_ptr<ByteStream> source, size_t most);

}  // namespace varve::formats
