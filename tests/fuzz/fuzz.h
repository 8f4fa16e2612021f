// What the fuzz targets share.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string_view>

namespace varve {

// Each target defines this.
void fuzz(std::string_view input);

inline void require(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: a requirement does not hold\n", place.file_name(), place.line());
  std::abort();
}

// Takes the input's first byte, to choose among settings with.
inline uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

}  // namespace varve

extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  varve::fuzz({data, size});
  return 0;
}
