// Finding where records and fields end, 64 bytes at a time, with the best instructions at hand.
//
// A quote opens a quoted field only at the field's start, or after spaces there. Anywhere else
// outside one (5" pipe) it is an ordinary byte. CR and LF each end a record, so CRLF leaves an
// empty one for the caller to drop.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace varve::formats {

// At least this many readable bytes follow each record of a Chunk.
inline constexpr size_t kPadding = 64;

struct Dialect;

struct Syntax {
  char delimiter = ',';
  char line_end = '\n';  // Lines are counted by this byte.
  bool quoting = true;
  const Dialect* dialect = nullptr;  // If it is set, it finds the ends of records.
};

// Where a scan stopped. The default is the start of a record.
struct ScanState {
  bool quoted = false;
  // Outside quotes, it says that a quote here would open a field or continue one.
  bool may_open = true;
  // Only a Dialect uses these two.
  bool escaped = false;
  uint32_t matched = 0;  // The text ends in so many bytes of the delimiter.

  bool operator==(const ScanState&) const = default;
};

// Appends the offset of each byte that ends a record, and returns the number of line ends, quoted
// ones included. Cutting the bytes anywhere, and carrying `state` over, gives the same result.
uint64_t find_record_ends(std::string_view bytes, Syntax syntax, ScanState& state,
                          Buffer<uint32_t>& ends);

// Replaces `ends` with the offset of each delimiter between fields, then the record's size. Returns
// whether it is all ASCII. Reads up to kPadding bytes past the record.
bool find_field_ends(std::string_view record, char delimiter, Buffer<uint32_t>& ends);

// These do the same a byte at a time, and need no padding. They handle leftover bytes, and are the
// reference for tests.
namespace scalar {
uint64_t find_record_ends(std::string_view bytes, Syntax syntax, ScanState& state,
                          Buffer<uint32_t>& ends);
void find_field_ends(std::string_view record, char delimiter, Buffer<uint32_t>& ends);
}  // namespace scalar

}  // namespace varve::formats
