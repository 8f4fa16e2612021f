// The helpers of text.h that need to know Unicode.
#include <fmt/format.h>
#include <simdjson.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace varve {
namespace {

// Calls visit(code, bytes) for each character. A byte that is no part of one comes alone, with a
// negative code.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    const auto most = static_cast<int32_t>(std::min<size_t>(text.size(), U8_MAX_LENGTH));
    int32_t size = 0;
    UChar32 code = 0;
    U8_NEXT(bytes, size, most, code);  // NOLINT(bugprone-inc-dec-in-conditions): ICU wrote it.
    if (code < 0) size = 1;
    visit(code, text.substr(0, size));
    text.remove_prefix(size);
  }
}

std::string fold(std::string_view name, bool (*is_folded)(UChar32)) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  name = trim(name);
  while (name.starts_with(kNoBreakSpace)) name = trim(name.substr(2));
  while (name.ends_with(kNoBreakSpace)) name = trim(name.substr(0, name.size() - 2));

  std::string folded;
  for_each_character(name, [&](UChar32 code, std::string_view bytes) {
    if (code < 0 || !is_folded(code)) return void(folded += bytes);
    std::array<uint8_t, U8_MAX_LENGTH> letter{};
    int32_t size = 0;
    U8_APPEND_UNSAFE(letter, size, u_foldCase(code, U_FOLD_CASE_DEFAULT));
    folded.append(letter.begin(), letter.begin() + size);
  });
  return folded;
}

bool is_control(UChar32 code) {
  const bool reorders_text =
      (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return u_charType(code) == U_CONTROL_CHAR || reorders_text;
}

}  // namespace

std::string fold_case(std::string_view name) {
  return fold(name, [](UChar32) { return true; });
}

std::string fold_name(std::string_view name) {
  return fold(name, [](UChar32 code) {
    const auto in = [code](UChar32 first, UChar32 last) { return code >= first && code <= last; };
    return in('A', 'Z') || in(U'À', U'ŷ') || in(U'Ź', U'ž') || in(U'Α', U'Ϋ') || code == U'ς' ||
           in(U'Ѐ', U'Я');
  });
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string mend_utf8(std::string_view text) {
  std::string mended;
  for_each_character(
      text, [&](UChar32 code, std::string_view bytes) { mended += code < 0 ? "\uFFFD" : bytes; });
  return mended;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  for_each_character(text, [&](UChar32 code, std::string_view) {
    if (code < 0x80) return void(++width);
    if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK)) != 0) return;
    const int32_t kind = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
    width += kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
  });
  return width;
}

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](UChar32 code, std::string_view bytes) {
    if (code >= 0 && !is_control(code)) {
      shown += bytes;
    } else if (bytes.size() > 1) {
      shown += fmt::format("\\u{:04x}", code);
    } else if (const size_t named = std::string_view("\n\r\t").find(bytes); named != text.npos) {
      shown += {'\\', "nrt"[named]};
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[0]));
    }
  });
  return shown;
}

std::string in_quotes(std::string_view text) {
  size_t end = std::min<size_t>(text.size(), 120);
  while (end > 0 && end < text.size() && U8_IS_TRAIL(text[end])) --end;
  return "'" + printable(text.substr(0, end)) + (end < text.size() ? "…'" : "'");
}

void append_json_string(std::string_view text, std::string& out, JsonEscapes escapes) {
  const bool for_terminal = escapes == JsonEscapes::ForTerminal;
  const std::string_view named = std::string_view("\"\\\n\b\f\r\t").substr(0, for_terminal ? 3 : 7);
  // DEL is a control character, and 0xC2 starts those from U+0080 to U+009F.
  const auto may_need_escape = [for_terminal](unsigned char c) {
    return c < ' ' || c == '"' || c == '\\' || (for_terminal && (c == 0x7F || c == 0xC2));
  };
  out += '"';
  while (true) {
    const size_t plain = std::ranges::find_if(text, may_need_escape) - text.begin();
    out.append(text.data(), plain);
    if (plain == text.size()) break;
    const size_t size = text[plain] == '\xC2' && plain + 1 < text.size() ? 2 : 1;
    const std::string_view bytes = text.substr(plain, size);
    text.remove_prefix(plain + size);
    if (const size_t known = named.find(bytes[0]); known != named.npos) {
      out += {'\\', "\"\\nbfrt"[known]};
    } else if (const auto code = static_cast<uint8_t>(bytes.back()); code < 0xA0) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += bytes;
    }
  }
  out += '"';
}

}  // namespace varve
