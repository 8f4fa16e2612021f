#include "formats/bytes/snappy.h"

#include <array>
#include <cstdint>

#include "base/row.h"

namespace varve::formats {
namespace {

// The input is a run of elements, each a literal or a copy of earlier output. An element's first
// byte is its tag, whose two low bits say which, and how many bytes its offset takes.
constexpr size_t kLongestShort = 64;  // Only a literal can be longer, and then its size follows.
constexpr size_t kStep = 16;          // Most elements are no longer than this.

struct Tag {
  uint32_t offset_mask;
  uint16_t offset;  // These are the offset's high bits, if the tag has them.
  uint8_t size;
};

constexpr auto kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    const auto size = static_cast<uint8_t>(byte / 4 + 1);
    const Tag near{0xFF, static_cast<uint16_t>(byte >> 5 << 8),
                   static_cast<uint8_t>(byte / 4 % 8 + 4)};
    tags[byte] =
        std::array<Tag, 4>{{{0, 0, size}, near, {0xFFFF, 0, size}, {~0U, 0, size}}}[byte % 4];
  }
  return tags;
}();

class Unsnapper {
 public:
  Unsnapper(std::string_view packed, std::span<char> out)
      : in_(packed.begin()),
        in_end_(packed.end()),
        first_(out.data()),
        out_(first_),
        out_end_(first_ + out.size()) {}

  bool run() {
    for (take_short_elements(); in_ != in_end_; take_short_elements()) {
      if (!take_any_element()) return false;
    }
    return out_ == out_end_;
  }

 private:
  // Literals and copies take turns at random, so one path with no branch serves both. It copies a
  // fixed number of bytes, and so stops well before either end.
  void take_short_elements() {
    const char* in = in_;
    char* out = out_;
    const char *const in_end = in_end_, *const first = first_, *const out_end = out_end_;
    constexpr ptrdiff_t kMargin = kLongestShort + 8;
    while (in_end - in > kMargin && out_end - out > kMargin) {
      const size_t byte = static_cast<uint8_t>(*in), kind = byte % 4;
      const Tag tag = kTags[byte];
      const size_t offset = (cell_as<uint32_t>({in + 1, 4}) & tag.offset_mask) + tag.offset;
      const size_t is_copy = 0 - static_cast<size_t>(kind != 0);
      const size_t least = tag.size & is_copy;
      // A copy that overlaps its own output, and the rare kinds of tag, are left to the other path.
      if (offset < least || std::cmp_greater(offset, out - first) || byte >= 240 || kind == 3)
          [[unlikely]]
        break;
      const char* const from = __builtin_unpredictable(kind == 0) ? in + 1 : out - offset;
      std::memmove(out, from, kStep);
      if (tag.size > kStep) std::memmove(out + kStep, from + kStep, kLongestShort - kStep);
      out += tag.size;
      in += 1 + (__builtin_unpredictable(kind == 0) ? byte / 4 + 1 : kind);
    }
    in_ = in;
    out_ = out;
  }

  bool take_any_element() {
    const size_t byte = static_cast<uint8_t>(*in_++), kind = byte % 4;
    const Tag tag = kTags[byte];
    const size_t extra = kind == 0 ? std::max<size_t>(tag.size, 60) - 60 : size_t{1} << (kind - 1);
    if (std::cmp_greater(extra, in_end_ - in_)) return false;
    size_t number = 0;
    std::memcpy(&number, std::exchange(in_, in_ + extra), extra);
    const size_t size = kind == 0 && extra > 0 ? number + 1 : tag.size;
    if (std::cmp_greater(size, out_end_ - out_)) return false;
    if (kind == 0) {
      if (std::cmp_greater(size, in_end_ - in_)) return false;
      out_ = std::copy_n(std::exchange(in_, in_ + size), size, out_);
      return true;
    }
    const size_t offset = number + tag.offset;
    if (offset == 0 || std::cmp_greater(offset, out_ - first_)) return false;
    // A copy may overlap its own output, which then repeats.
    for (const char* const end = out_ + size; out_ != end; ++out_) *out_ = *(out_ - offset);
    return true;
  }

  const char* in_;
  const char* in_end_;
  char* first_;
  char* out_;
  char* out_end_;
};

}  // namespace

bool append_unsnapped(std::string_view packed, Buffer<char>& out) {
  constexpr size_t kMostGrowth = 22;  // Three bytes can stand for 64.
  size_t size = 0;
  for (int shift = 0, byte = 0x80; byte >= 0x80; shift += 7, packed.remove_prefix(1)) {
    if (packed.empty() || shift > 28) return false;
    byte = static_cast<uint8_t>(packed.front());
    size |= static_cast<size_t>(byte & 0x7F) << shift;
  }
  return size <= packed.size() * kMostGrowth && Unsnapper(packed, {out.extend(size), size}).run();
}

}  // namespace varve::formats
