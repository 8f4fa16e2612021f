#include "delta/page_checksums.h"

#include <isa-l/crc.h>

#include <array>
#include <optional>

#include "delta/encode/thrift.h"

namespace varve::delta {
namespace {

// Takes page headers and bodies from the front of a chunk.
class PageCursor {
 public:
  // It has the whole numbers among a struct's first fields, by id.
  using Numbers = std::array<std::optional<int64_t>, 5>;

  explicit PageCursor(std::string_view chunk) : rest_(chunk) {}

  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] bool has_more() const { return is_sound_ && !rest_.empty(); }

  std::string_view bytes(uint64_t size) {
    is_sound_ &= size <= rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // A header holds only numbers, flags, bytes and two levels of structs. Its field 5 describes a
  // page of values.
  Numbers thrift_struct(Numbers& fifth, int depth = 0) {
    Numbers numbers;
    size_t id = 0;
    for (uint8_t field = byte(); field != 0; field = byte()) {
      id += field >> 4;
      const int kind = field & 15;
      if (kind == ThriftStruct::Int32 || kind == ThriftStruct::Int64) {
        const uint64_t zigzag = varint();
        if (id < numbers.size()) numbers[id] = static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
      } else if (kind == ThriftStruct::Binary) {
        bytes(varint());
      } else if (kind == ThriftStruct::Struct && depth < 2) {
        const Numbers inner = thrift_struct(fifth, depth + 1);
        if (depth == 0 && id == 5) fifth = inner;
      } else {
        is_sound_ &= kind == ThriftStruct::True || kind == ThriftStruct::False;
      }
    }
    return numbers;
  }

 private:
  uint8_t byte() {
    const std::string_view one = bytes(1);
    return is_sound_ ? one[0] : 0;
  }

  uint64_t varint() {
    uint64_t number = 0;
    for (int shift = 0, more = 1; more != 0 && shift < 64; shift += 7) {
      const uint64_t next = byte();
      number |= (next & 0x7F) << shift;
      more = static_cast<int>(next >> 7);
    }
    return number;
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace

bool has_sound_pages(std::string_view chunk, ChunkSummary summary) {
  enum { kKind = 1, kStoredSize = 3, kChecksum = 4, kValuesPage = 0, kSecondVersion = 3 };
  enum { kCount = 1, kEncoding = 2 };
  bool is_counted = true;
  PageCursor cursor(chunk);
  while (cursor.has_more()) {
    PageCursor::Numbers page;
    const PageCursor::Numbers header = cursor.thrift_struct(page);
    is_counted &= header[kKind] != kSecondVersion;  // Only other programs write these.
    if (header[kKind] == kValuesPage) {
      const auto encoding = static_cast<uint64_t>(page[kEncoding].value_or(-1));
      if (encoding >= 32 || (summary.encodings >> encoding & 1) == 0) return false;
      summary.values -= static_cast<int32_t>(page[kCount].value_or(0));
    }
    const std::string_view body = cursor.bytes(header[kStoredSize].value_or(-1));
    const uint32_t sum =
        crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(body.data()), body.size());
    if (static_cast<uint32_t>(header[kChecksum].value_or(sum)) != sum) return false;
  }
  return cursor.is_sound() && (summary.values == 0 || !is_counted);
}

}  // namespace varve::delta
