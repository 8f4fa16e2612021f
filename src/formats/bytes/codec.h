// Turning one run of bytes into another, a piece at a time: decompressors and text decoders.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/error.h"
#include "formats/bytes/stream.h"

namespace varve::formats {

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Converts some input, and advances `in` and `out` past what it read and wrote. If it advances
  // neither, it needs more input. `out` must have room for at least one character.
  virtual Status step(std::string_view& in, std::span<char>& out) = 0;

  // Fails unless the input may end here, with `rest` left unconverted.
  [[nodiscard]] virtual Status finish(std::string_view rest) const = 0;
};

std::unique_ptr<Codec> make_decompressor(Compression compression);

// Returns a stream of the bytes of `source` as `codec` converts them.
std::unique_ptr<ByteStream> decode_stream(std::unique_ptr<ByteStream> source,
                                          std::unique_ptr<Codec> codec);

}  // namespace varve::formats
