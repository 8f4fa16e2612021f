#include "formats/xlsx/number_format.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "base/time.h"

namespace varve::formats {
namespace {

// Returns the signs that decide what a positive number becomes, without literal text, colours and
// locales. A unit of elapsed time, such as [h], stays as "[".
std::string signs_of(std::string_view code) {
  std::string signs;
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') {
      const size_t end = std::min(code.find(c == '[' ? ']' : c, at + 1), code.size());
      const std::string_view inner = code.substr(at + 1, end - at - 1);
      if (c == '[' && inner.find_first_not_of("hHmMsS") == inner.npos) signs += '[';
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      signs += c;
    }
  }
  return ascii_lower(signs);
}

std::string digits_of(double number) {
  // A program may have written a whole number of 16 digits, which a double still holds.
  constexpr double kMostExact = 9'007'199'254'740'992;
  if (number == std::trunc(number) && std::abs(number) <= kMostExact)
    return std::to_string(static_cast<int64_t>(number));
  constexpr int kDigits = 15;
  std::string text = fmt::format("{:.{}g}", number, kDigits);
  const size_t exponent = text.find("e-0");
  if (exponent == text.npos) return text;
  text = fmt::format("{:.{}f}", number, kDigits - 1 + text.back() - '0');
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string clock_of(Duration time) {
  std::string text = format_time_of_day(time);
  return text.erase(time % kSecond == 0 ? text.rfind('.') : text.size() - 3);
}

}  // namespace

NumberFormat::NumberFormat(std::string_view code) {
  const std::string signs = signs_of(code);
  if (signs.contains("general")) return;
  const auto has = [&](std::string_view any_of) {
    return signs.find_first_of(any_of) != signs.npos;
  };
  is_elapsed_ = has("[");
  has_time_ = has("hs[");
  has_date_ = has("dy") || (has("m") && !has_time_);
  is_percent_ = has("%");
  if (signs.find_first_not_of('0') == signs.npos) least_digits_ = signs.size();
}

// The numbers are those of ECMA-376, part 1, 18.8.30, with its East Asian and Thai ones.
NumberFormat NumberFormat::built_in(int64_t id) {
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (within(9, 10)) return NumberFormat("0%");
  if (id == 46 || id == 79) return NumberFormat("[h]");
  if (id == 22 || id == 77) return NumberFormat("d h");
  if (within(18, 21) || within(32, 33) || within(45, 47) || within(75, 80))
    return NumberFormat("h");
  if (within(14, 17) || within(27, 36) || within(50, 58) || within(71, 81))
    return NumberFormat("d");
  return {};
}

std::string NumberFormat::text_of(double number, bool counts_from_1904) const {
  constexpr double kYear10000 = 2'958'466;
  if ((!has_date_ && !has_time_) || !(number >= 0 && number < kYear10000)) {
    if (is_percent_) return digits_of(number * 100) + "%";
    std::string digits = digits_of(number);
    if (digits.find_first_not_of("0123456789") != digits.npos) return digits;
    return std::string(least_digits_ - std::min(least_digits_, digits.size()), '0') + digits;
  }
  // A day's number holds the time to about a microsecond, and a spreadsheet shows milliseconds.
  constexpr Duration kMillisecondsInDay = kDay / kMillisecond;
  const Duration span = std::llround(number * kMillisecondsInDay) * kMillisecond;
  if (is_elapsed_ || (!has_date_ && span < kDay)) return clock_of(span);
  // Day 1 is 1 January 1900, and day 60 is a 29 February that never was.
  constexpr int64_t kDay1970 = 25'569, kDay1970From1904 = 24'107;
  const int64_t days = span / kDay;
  const auto day = static_cast<Day>(counts_from_1904 ? days - kDay1970From1904
                                                     : days - kDay1970 + (days < 60 ? 1 : 0));
  if (!has_time_ && span % kDay == 0) return format_day(day);
  return format_day(day) + "T" + clock_of(span % kDay);
}

}  // namespace varve::formats
