// Text in any encoding to UTF-8.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"
#include "base/row.h"
#include "formats/bytes/codec.h"
#include "formats/values/evidence.h"

namespace varve::formats {

inline constexpr std::string_view kUtf8Name = "UTF-8";
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Returns the encoding that a file's first bytes show, or else the `declared` one, by the name that
// make_decoder takes. The name is empty if it must be decided record by record, as RecordDecoder
// does.
std::string choose_encoding(std::string_view head, std::string_view declared);

// Returns null for an encoding that is not known.
std::unique_ptr<Codec> make_decoder(const std::string& encoding);

// Decodes the records of a file that does not state its encoding. A record is UTF-8 if it can be,
// or else Windows-1252. check_settled() refuses a file that has both.
class RecordDecoder {
 public:
  explicit RecordDecoder(bool known_utf8) : known_utf8_(known_utf8) {}

  // Returns the UTF-8 for a record that is not all ASCII. A converted one is followed by kPadding
  // readable bytes, and is valid until the next call.
  Result<std::string_view> decode(std::string_view record, Evidence& evidence);

 private:
  bool known_utf8_;
  std::unique_ptr<Codec> windows_1252_;
  Buffer<char> converted_;
};

inline bool is_ascii(std::string_view text) {
  uint64_t bits = 0;
  if (text.size() < sizeof bits) {
    for (const char c : text) bits |= static_cast<uint8_t>(c);
  } else {
    const size_t last = text.size() - sizeof bits;
    for (size_t at = 0; at < last; at += sizeof bits) bits |= cell_as<uint64_t>(text.substr(at));
    bits |= cell_as<uint64_t>(text.substr(last));
  }
  return (bits & 0x8080'8080'8080'8080) == 0;
}

}  // namespace varve::formats
