#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace varve {
namespace {

struct CodePoint {
  char32_t value;
  size_t size;  // 0 if the text does not start with valid UTF-8.
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size) return {};
  char32_t value = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    value = value << 6 | (next & 0x3F);
  }
  const char32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  if (value < least || value > 0x10FFFF || (value >= 0xD800 && value < 0xE000)) return {};
  return {value, size};
}

// For the letters that take two bytes in UTF-8.
char32_t lower_case(char32_t c) {
  const auto in = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  if ((in(0xC0, 0xDE) && c != 0xD7) || in(0x391, 0x3AB) || in(0x410, 0x42F)) return c + 0x20;
  if (in(0x400, 0x40F)) return c + 0x50;
  if (in(0x100, 0x12F) || in(0x132, 0x137) || in(0x14A, 0x177)) return c | 1;
  if (in(0x139, 0x148) || in(0x179, 0x17E)) return c + c % 2;
  return c == 0x3C2 ? 0x3C3 : c;
}

bool is_control(char32_t c) {
  const bool reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || reorders_text;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::ranges::iota(costs, 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({replace, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c + ('a' - 'A'));
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != text.npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < items.size(); ++i) joined.append(i > 0 ? separator : "").append(items[i]);
  return joined;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return {};
  return value;
}

std::optional<uint64_t> parse_bytes(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_integer(text.substr(0, digits));
  if (!count) return {};
  const std::string unit = ascii_lower(trim(text.substr(digits)));
  if (unit.empty() || unit == "b") return *count;
  const size_t power = std::string_view("kmgt").find(unit[0]) + 1;
  const std::string rest = unit.substr(1);
  if (power == 0 || !(rest.empty() || rest == "b" || rest == "ib")) return {};
  if (*count >> (63 - 10 * power) != 0) return {};
  return static_cast<uint64_t>(*count) << (10 * power);
}

std::string fold_name(std::string_view name) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  name = trim(name);
  while (name.starts_with(kNoBreakSpace)) name = trim(name.substr(2));
  while (name.ends_with(kNoBreakSpace)) name = trim(name.substr(0, name.size() - 2));

  std::string folded = ascii_lower(name);
  for (size_t i = 0; i < folded.size(); ++i) {
    const CodePoint letter = first_code_point(std::string_view(folded).substr(i));
    if (letter.size != 2) continue;
    const char32_t lower = lower_case(letter.value);
    folded[i] = static_cast<char>(0xC0 | lower >> 6);
    folded[++i] = static_cast<char>(0x80 | (lower & 0x3F));
  }
  return folded;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const size_t size = first_code_point(text).size;
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [value, size] = first_code_point(text);
    if (size != 0 && !is_control(value)) {
      shown += text.substr(0, size);
    } else if (size > 1) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(value));
    } else if (const size_t named = std::string_view("\n\r\t").find(text[0]); named != text.npos) {
      shown += {'\\', "nrt"[named]};
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  size_t end = std::min<size_t>(text.size(), 120);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  return "'" + printable(text.substr(0, end)) + (end < text.size() ? "…'" : "'");
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
  std::optional<std::string> best;
  size_t least = std::min(std::max<size_t>(2, word.size() / 3) + 1, word.size());
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(ascii_lower(word), ascii_lower(candidate));
    if (distance >= least) continue;
    least = distance;
    best = candidate;
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string> candidates,
                    std::string_view otherwise) {
  const auto close = nearest(word, candidates);
  return close ? "did you mean " + in_quotes(*close) + "?" : std::string(otherwise);
}

std::string format_count(uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGTPE";
  for (; size >= 1000; units.remove_prefix(1)) size /= 1000;
  return fmt::format("{:.1f} {}B", size, units.front());
}

std::string counted(uint64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  const bool ies = noun.ends_with("ry");
  return fmt::format("{} {}{}", format_count(count), noun.substr(0, noun.size() - (ies ? 1 : 0)),
                     ies ? "ies" : "s");
}

}  // namespace varve
