// Finding where records and fields end, 64 bytes at a time, with the best instructions at hand.
//
// A quote opens a quoted field only at the field's start. Anywhere else outside one (5" pipe) it is
// an ordinary byte. CR and LF each end a record, so CRLF leaves an empty one for the caller to
// drop.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace varve::formats {

// How many readable bytes follow each record of a Chunk.
inline constexpr size_t kPadding = 64;

struct Syntax {
  char delimiter = ',';
  char line_end = '\n';  // The byte by which lines are counted.
  bool quoting = true;
};

// Where a scan stopped. The default is the start of a record.
struct ScanState {
  bool quoted = false;
  bool may_open = true;  // Outside quotes: a quote here would open a field, or go on with one.

  bool operator==(const ScanState&) const = default;
};

// Appends the offset of each byte that ends a record, and returns the number of line ends, quoted
// ones included. Cutting the bytes anywhere, and carrying `state` over, gives the same result.
uint64_t find_record_ends(std::string_view bytes, Syntax syntax, ScanState& state,
                          Buffer<uint32_t>& ends);

// Replaces `ends` with the offset of each delimiter between fields, then the record's size. Returns
// whether it is all ASCII. Reads up to kPadding bytes past the record.
bool find_field_ends(std::string_view record, char delimiter, Buffer<uint32_t>& ends);

// The same, a byte at a time and with no padding: the reference for tests, and for odd ends.
namespace scalar {
uint64_t find_record_ends(std::string_view bytes, Syntax syntax, ScanState& state,
                          Buffer<uint32_t>& ends);
void find_field_ends(std::string_view record, char delimiter, Buffer<uint32_t>& ends);
}  // namespace scalar

}  // namespace varve::formats
