#include "formats/values/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "formats/values/spaces.h"

namespace varve::formats {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// Takes any sign, and returns true for a minus.
bool take_sign(std::string_view& text) { return !take(text, "+") && take(text, "-"); }

// Parses what follows the digits, which must be nothing or an exponent. The exponent is capped far
// beyond any type's.
std::optional<int64_t> parse_exponent(std::string_view text) {
  if (text.empty()) return 0;
  if (!take(text, "e") && !take(text, "E")) return {};
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty() || !text.empty()) return {};
  constexpr int64_t kCap = int64_t{1} << 40;
  const int64_t size = std::min(parse_integer(digits).value_or(kCap), kCap);
  return negative ? -size : size;
}

// Also takes a minus as accountants write it: (12.50) and 12.50-.
bool take_spelled_sign(std::string_view& text) {
  if (text.size() > 2 && text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  if (text.ends_with('-')) {
    text.remove_suffix(1);
    return true;
  }
  return take(text, "\u2212") || take_sign(text);
}

std::string_view thousands_mark_at(std::string_view text, char decimal_mark) {
  const std::string_view marks[] = {decimal_mark == '.' ? "," : ".",
                                    " ",
                                    "'",
                                    "\u2019",
                                    kWideSpaces[0],
                                    kWideSpaces[1],
                                    kWideSpaces[2]};
  for (const std::string_view mark : marks) {
    if (text.starts_with(mark)) return mark;
  }
  return {};
}

// Takes digits in groups of three, or as in India: 12,34,567.
bool take_whole_part(std::string_view& text, char decimal_mark, std::string& plain) {
  const std::string_view first = take_digits(text);
  plain += first;
  const std::string_view mark = thousands_mark_at(text, decimal_mark);
  if (mark.empty()) return true;
  if (first.empty() || first.size() > 3 || first.starts_with('0')) return false;
  size_t inner = 0, last = 0;
  while (take(text, mark)) {
    if (inner != 0 && last != inner) return false;
    inner = last;
    const std::string_view group = take_digits(text);
    if (group.empty()) return false;
    plain += group;
    last = group.size();
  }
  return last == 3 && (inner == 0 || inner == 3 || (inner == 2 && first.size() < 3 && mark == ","));
}

}  // namespace

std::optional<Int128> parse_scaled(std::string_view plain, int precision, int scale) {
  const bool negative = take_sign(plain);
  const std::string_view whole = take_digits(plain);
  const std::string_view fraction = take(plain, ".") ? take_digits(plain) : "";
  const auto exponent = parse_exponent(plain);
  if (!exponent || (whole.empty() && fraction.empty())) return {};

  Int128 value = 0;
  // It counts the digits that are left down to the unit's place.
  int64_t place = std::ssize(whole) + *exponent + scale;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (digit != '0' && (place <= 0 || place > precision)) return {};
      if (place-- > 0) value = value * 10 + (digit - '0');
    }
  }
  for (; place > 0 && value != 0; --place) value *= 10;
  return negative ? -value : value;
}

std::optional<double> parse_double(std::string_view plain) {
  constexpr fast_float::parse_options kOptions(fast_float::chars_format::general |
                                               fast_float::chars_format::allow_leading_plus);
  double value = 0;
  const char* const end = plain.data() + plain.size();
  const auto result = fast_float::from_chars_advanced(plain.data(), end, value, kOptions);
  const bool underflow = result.ec == std::errc::result_out_of_range && value == 0;
  if ((result.ec != std::errc() && !underflow) || result.ptr != end) return {};
  if (std::isnan(value)) return std::bit_cast<double>(uint64_t{0x7FF8} << 48);
  return value == 0 ? 0.0 : value;
}

bool respell_number(std::string_view text, char decimal_mark, std::string& plain) {
  plain = take_spelled_sign(text) ? "-" : "";
  if (!take_whole_part(text, decimal_mark, plain)) return false;
  if (take(text, {&decimal_mark, 1})) plain.append(".").append(take_digits(text));
  if (std::ranges::none_of(plain, is_digit) || !parse_exponent(text)) return false;
  plain += text;
  return true;
}

std::string_view without_unit(std::string_view text, std::string_view unit, std::string& room) {
  const size_t at = unit.empty() ? text.npos : text.find(unit);
  if (at == text.npos) return text;
  const std::string_view before = trim_spaces(text.substr(0, at));
  const std::string_view after = trim_spaces(text.substr(at + unit.size()));
  const bool leads =
      std::ranges::none_of(before, is_digit) && !before.contains('.') && !before.contains(',');
  if (!leads && after.find_first_not_of(")-") != after.npos) return text;
  return room.assign(before).append(after);
}

std::string_view unit_of(std::string_view text) {
  constexpr size_t kLongestUnit = 8;
  const size_t first = text.find_first_of("0123456789");
  if (first == text.npos) return {};
  std::string_view before = text.substr(0, first),
                   after = text.substr(text.find_last_of("0123456789") + 1);
  if (before.ends_with('.') || before.ends_with(',')) before.remove_suffix(1);
  std::string number, plain;
  for (std::string_view unit : {before, after}) {
    take(unit, "\u2212");
    unit.remove_prefix(std::min(unit.find_first_not_of("+-( "), unit.size()));
    unit = trim_spaces(unit.substr(0, unit.find_last_not_of("+-() ") + 1));
    if (unit.empty() || unit.size() > kLongestUnit) continue;
    const std::string_view rest = without_unit(text, unit, number);
    if (respell_number(rest, '.', plain) || respell_number(rest, ',', plain)) return unit;
  }
  return {};
}

void make_json_number(std::string& plain) {
  const size_t first = plain.starts_with('-') ? 1 : 0;
  if (plain[first] == '.') plain.insert(first, 1, '0');
  while (plain[first] == '0' && is_digit(plain[first + 1])) plain.erase(first, 1);
  const size_t point = plain.find('.');
  if (point != plain.npos && !is_digit(plain[point + 1])) plain.erase(point, 1);
}

}  // namespace varve::formats
