// Lets the SDK, which wants streams, send from and receive into memory that is already there.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <streambuf>
#include <string>

namespace varve::store::s3 {

// What is written can be read back, which is how the SDK gets at an error's body. Bytes that do
// not fit, as that body may not, move to memory of the buffer's own.
class SpanBuffer final : public std::streambuf {
 public:
  SpanBuffer(std::span<char> space, size_t filled) : space_(space) {
    setg(space.data(), space.data(), space.data() + filled);
  }

  [[nodiscard]] size_t size() const { return egptr() - eback(); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    constexpr size_t kMostSpilled = size_t{1} << 20;
    const size_t before = size(), after = before + count;
    const std::ptrdiff_t read = gptr() - eback();
    if (after > space_.size()) {
      if (after > kMostSpilled) return 0;
      if (spilled_.empty()) spilled_.assign(eback(), before);
      spilled_.resize(after);
      space_ = spilled_;
    }
    std::copy_n(bytes, count, space_.data() + before);
    setg(space_.data(), space_.data() + read, space_.data() + after);
    return count;
  }

  int_type overflow(int_type c) override {
    const char byte = traits_type::to_char_type(c);
    return xsputn(&byte, 1) == 1 ? c : traits_type::eof();
  }

  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode which) override {
    const auto end = static_cast<off_type>(size());
    if ((which & std::ios::in) == 0) return end;
    if (from == std::ios::cur) offset += gptr() - eback();
    if (from == std::ios::end) offset += end;
    if (offset < 0 || offset > end) return -1;
    setg(eback(), eback() + offset, egptr());
    return offset;
  }

  pos_type seekpos(pos_type position, std::ios::openmode which) override {
    return seekoff(position, std::ios::beg, which);
  }

  std::span<char> space_;
  std::string spilled_;
};

}  // namespace varve::store::s3
