#include <re2/re2.h>

#include "pg/values/faults.h"
#include "pg/values/numeric.h"
#include "pg/values/patterns.h"

namespace varve::pg {
namespace {

size_t count_places(std::string_view pattern) {
  return std::ranges::count_if(pattern, [](char c) { return c == '9' || c == '0'; });
}

// Returns the part before the point, less the blanks before it.
std::string whole_text(std::string_view digits, std::string_view pattern) {
  std::string text;
  size_t unfilled = count_places(pattern) - digits.size();
  for (const char place : pattern) {
    if (place != '9' && place != '0') {
      if (!text.empty()) text += ',';
    } else if (unfilled == 0) {
      text += digits.front();
      digits.remove_prefix(1);
    } else if (--unfilled; place == '0' || !text.empty()) {
      text += '0';
    }
  }
  return text;
}

}  // namespace

Result<std::string> number_to_char(std::string_view number, std::string_view pattern) {
  static const RE2 kPattern(R"((?i)(FM)?([$ ]*)(S?)([90][90,G]*)?([.D]?)([90]*)(MI|S)?([% ]*))");
  std::string bare, before, sign_before, whole, point, fraction, sign_after, after;
  if (!RE2::FullMatch(pattern, kPattern, &bare, &before, &sign_before, &whole, &point, &fraction,
                      &sign_after, &after) ||
      count_places(pattern) == 0)
    return unsupported(fmt::format("the pattern {} for a number", in_quotes(pattern)));
  Numeric rounded = TRY(Numeric::parse(number)).rounded(static_cast<int>(fraction.size()));
  const bool is_negative = std::exchange(rounded.is_negative, false);
  const std::string digits = rounded.text();
  std::string whole_digits = digits.substr(0, digits.find('.'));
  std::string fraction_digits = digits.substr(digits.size() - fraction.size());
  if (!bare.empty()) {
    // Zeros at the end go, but for those that a 0 in the pattern asks for.
    fraction_digits.resize(
        std::max(fraction_digits.find_last_not_of('0') + 1, fraction.find_last_of('0') + 1));
  }
  if (whole_digits == "0" && (!fraction_digits.empty() || whole.empty())) whole_digits.clear();
  if (whole_digits.size() > count_places(whole)) {
    whole_digits.assign(count_places(whole), '#');
    fraction_digits.assign(fraction.size(), '#');
  }

  const std::string blank = bare.empty() ? " " : "";
  const bool shows_plus = !sign_before.empty() || sign_after.size() == 1;
  const std::string sign = is_negative ? "-" : shows_plus ? "+" : blank;
  const std::string shown = whole_text(whole_digits, whole);
  const std::string padding(bare.empty() ? whole.size() - shown.size() : 0, ' ');
  return before + padding + (sign_after.empty() ? sign : "") + shown + (point.empty() ? "" : ".") +
         fraction_digits + (sign_after.empty() ? "" : sign) + after;
}

Result<std::string> float_to_char(double number, std::string_view pattern) {
  const size_t point = std::min(pattern.find_first_of(".Dd"), pattern.size());
  return number_to_char(fmt::format("{:.{}f}", number, count_places(pattern.substr(point))),
                        pattern);
}

}  // namespace varve::pg
