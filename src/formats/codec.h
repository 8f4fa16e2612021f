// Turning one run of bytes into another, a piece at a time: decompressors and text decoders.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/error.h"
#include "formats/byte_stream.h"

namespace varve::formats {

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Moves the starts of `in` and `out` past what it took and gave. Doing neither asks for more
  // input; `out` has room for a character at least.
  virtual Status step(std::string_view& in, std::span<char>& out) = 0;

  // Whether the input may end here, with `rest` not taken.
  [[nodiscard]] virtual Status finish(std::string_view rest) const = 0;
};

std::unique_ptr<Codec> make_decompressor(Compression compression);

// What `codec` makes of `source`.
std::unique_ptr<ByteStream> decode_stream(std::unique_ptr<ByteStream> source,
                                          std::unique_ptr<Codec> codec);

}  // namespace varve::formats
