#include "formats/text/encoding.h"

#include <iconv.h>

#include <cerrno>

#include "base/text.h"
#include "formats/limits.h"
#include "formats/text/scanner.h"

namespace varve::formats {
namespace {

using namespace std::string_view_literals;

Error bad_encoding(std::string_view encoding) {
  return data_error("bad-encoding", "the text is not valid " + std::string(encoding),
                    "set `encoding` to what the file was saved in, such as \"iso-8859-2\"");
}

class Iconv final : public Codec {
 public:
  Iconv(iconv_t handle, std::string name) : handle_(handle), name_(std::move(name)) {}
  ~Iconv() override { iconv_close(handle_); }

  Status step(std::string_view& in, std::span<char>& out) override {
    if (in.empty()) return {};
    char* from = const_cast<char*>(in.data());
    char* to = out.data();
    size_t from_left = in.size(), to_left = out.size();
    const size_t status = iconv(handle_, &from, &from_left, &to, &to_left);
    if (status == static_cast<size_t>(-1) && errno == EILSEQ) return fail(bad_encoding(name_));
    in = {from, from_left};
    out = {to, to_left};
    return {};
  }

  [[nodiscard]] Status finish(std::string_view rest) const override {
    return rest.empty() ? Status() : fail(cut_off("in the middle of a " + name_ + " character"));
  }

 private:
  iconv_t handle_;
  std::string name_;
};

// Translates the spellings that people know from Python and Excel, and that iconv does not.
std::string iconv_name(std::string_view declared) {
  std::string bare = ascii_lower(declared);
  std::erase_if(bare, [](char c) { return c == '-' || c == '_' || c == ' '; });
  if (bare == "utf8" || bare == "utf8sig" || bare == "utf8bom") return std::string(kUtf8Name);
  if (bare == "utf16" || bare == "utf16le") return "UTF-16LE";
  if (bare == "utf16be") return "UTF-16BE";
  if (bare == "utf32" || bare == "utf32le") return "UTF-32LE";
  if (bare == "latin1") return "ISO-8859-1";
  if (bare == "ansi" || bare == "windows1252") return "CP1252";
  return std::string(declared);
}

// Without a mark, UTF-16 shows by the zero halves of its first ASCII characters.
std::string_view unmarked_utf16(std::string_view head) {
  if (head.size() < 4) return {};
  const auto zero = [head](size_t i) { return head[i] == '\0'; };
  if (!zero(0) && zero(1) && !zero(2) && zero(3)) return "UTF-16LE";
  return zero(0) && !zero(1) && zero(2) && !zero(3) ? "UTF-16BE" : "";
}

}  // namespace

std::string choose_encoding(std::string_view head, std::string_view declared) {
  constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
      {kByteOrderMark, kUtf8Name},
      {"\xFF\xFE\0\0"sv, "UTF-32LE"},
      {"\0\0\xFE\xFF"sv, "UTF-32BE"},
      {"\xFF\xFE", "UTF-16LE"},
      {"\xFE\xFF", "UTF-16BE"}};
  for (const auto& [mark, name] : kMarks) {
    if (head.starts_with(mark)) return std::string(name);
  }
  const std::string_view wide = unmarked_utf16(head);
  return wide.empty() ? iconv_name(declared) : std::string(wide);
}

std::unique_ptr<Codec> make_decoder(const std::string& encoding) {
  if (encoding.contains('/')) return nullptr;  // A suffix such as //IGNORE would drop text unseen.
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(handle) == -1) return nullptr;
  return std::make_unique<Iconv>(handle, encoding);
}

Result<std::string_view> RecordDecoder::decode(std::string_view record, Evidence& evidence) {
  if (is_utf8(record)) {
    if (!known_utf8_) evidence |= kUtf8;
    return record;
  }
  if (known_utf8_) return fail(bad_encoding(kUtf8Name));
  if (!windows_1252_) windows_1252_ = make_decoder("CP1252");
  constexpr size_t kLongestCharacter = 3;
  converted_.resize(record.size() * kLongestCharacter + kPadding);
  std::span<char> room = converted_;
  if (!windows_1252_ || !windows_1252_->step(record, room)) {
    return fail(bad_encoding("UTF-8 or Windows-1252"));
  }
  evidence |= kWindows1252;
  return std::string_view(converted_.data(), room.data());
}

}  // namespace varve::formats
