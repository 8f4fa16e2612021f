// Our reader of Snappy agrees with its makers', on sound bytes and on damaged ones.
//
// fuzz-sources: base/memory.cc base/descriptor.cc formats/bytes/snappy.cc
// fuzz-libraries: lib::snappy
#include <snappy.h>

#include <string>

#include "formats/bytes/snappy.h"
#include "fuzz.h"

namespace {

void require_agreement(std::string_view packed) {
  varve::Buffer<char> ours;
  const bool is_sound = varve::formats::append_unsnapped(packed, ours);
  varve::require(is_sound == snappy::IsValidCompressedBuffer(packed.data(), packed.size()));
  std::string theirs;
  if (is_sound) snappy::Uncompress(packed.data(), packed.size(), &theirs);
  varve::require(!is_sound || ours.bytes() == theirs);
}

}  // namespace

void varve::fuzz(std::string_view input) {
  const size_t place = take_byte(input), change = take_byte(input);
  require_agreement(input);
  std::string packed;
  snappy::Compress(input.data(), input.size(), &packed);
  require_agreement(packed);
  char& byte = packed[place * packed.size() / 256];
  byte = static_cast<char>(byte ^ change);
  require_agreement(packed);
}
