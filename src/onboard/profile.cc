#include "onboard/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "formats/values/dates.h"
#include "formats/values/numbers.h"
#include "formats/values/spaces.h"

namespace varve::onboard {
namespace {

using formats::Field;

constexpr int kDoubleDigits = std::numeric_limits<double>::digits10;

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  digits.erase(0, digits.find_first_not_of('0'));
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

bool survives_double(std::string_view plain) {
  const auto value = formats::parse_double(plain);
  return value && significant_digits(fmt::format("{}", *value)) == significant_digits(plain);
}

// Tells whether text is a code, such as 007, +4420 or 12E4, that would lose something as a number.
bool is_code(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || !is_digit(text.front()) || !is_digit(text.back())) return true;
  if (text.size() > 1 && text[0] == '0' && is_digit(text[1])) return true;
  const auto has = [text](std::string_view any_of) {
    return text.find_first_of(any_of) != text.npos;
  };
  return has(" eE") && !has(".,+-");
}

}  // namespace

void Profile::Numbers::add(std::string_view plain) {
  if (plain.starts_with('-')) plain.remove_prefix(1);
  const auto size = static_cast<int>(plain.size());
  const auto whole = static_cast<int>(std::ranges::find_if_not(plain, is_digit) - plain.begin());
  const int fraction = std::max(size - whole - 1, 0);
  const bool scientific = std::ranges::any_of(plain, [](char c) { return c > '9'; });
  exponent = exponent || scientific;
  whole_digits = std::max(whole_digits, whole);
  scale = std::max(scale, fraction);
  if (fraction > 0) least_scale = std::min(least_scale, fraction);
  if (fit_double && (scientific || size > kDoubleDigits)) fit_double = survives_double(plain);
}

Type Profile::Numbers::type() const {
  // Later values need room: a decimal is given the most digits that its storage holds.
  constexpr int kSpareDigits = 3;
  // Fractions so long and so uneven were printed from doubles, and the next may be longer.
  constexpr int kMeasuredScale = 7;
  if (!fit) return {};
  if (exponent || (fit_double && scale >= kMeasuredScale && least_scale != scale)) {
    return {fit_double ? Type::Double : Type::Text};
  }
  if (scale == 0) return {whole_digits <= Type::kMaxNarrowPrecision ? Type::Bigint : Type::Text};
  // 2.5 and 10.1 do not promise that no price will have cents.
  const int places = std::max(scale, 2);
  if (whole_digits + places > Type::kMaxPrecision) return {};
  const bool narrow = whole_digits + places + kSpareDigits <= Type::kMaxNarrowPrecision;
  return {Type::Decimal,
          static_cast<uint8_t>(narrow ? Type::kMaxNarrowPrecision : Type::kMaxPrecision),
          static_cast<uint8_t>(places)};
}

void Profile::add(const Field& field) {
  if (field.kind == Field::Null) return;
  all_nested_ = all_nested_ && field.kind == Field::Nested;
  if (!numbers_[0].fit && !numbers_[1].fit && !dates_[0] && !dates_[1] && !all_words_) return;
  const std::string_view text = formats::trim_spaces(field.text);
  if (text.size() != field.text.size() || text.empty()) one_spelling_ = false;
  if (text.empty()) return;
  any_ = true;
  // A JSON writer that put a number or a word in quotes meant it as text.
  if (field.kind == Field::String) numbers_[0].fit = numbers_[1].fit = all_words_ = false;
  if (numbers_[0].fit || numbers_[1].fit) add_number({text, field.column, field.kind});
  if (dates_[0] || dates_[1]) add_date(text);
  if (all_words_) add_word(text);
}

void Profile::add_number(const Field& field) {
  const std::string_view text = field.text;
  const bool plain = field.kind == Field::Plain;
  const bool whole =
      std::ranges::all_of(text.substr(text.size() > 1 && text[0] == '-' ? 1 : 0), is_digit);
  const bool possible = plain ? formats::parse_double(text).has_value() : !is_code(text);
  std::string respelled;
  for (const char mark : {'.', ','}) {
    Numbers& numbers = numbers_[mark == ',' ? 1 : 0];
    numbers.fit = numbers.fit && possible &&
                  (plain || whole || formats::respell_number(text, mark, respelled));
    if (numbers.fit) numbers.add(plain || whole ? text : respelled);
  }
  if (!possible || whole) return;
  one_spelling_ = false;
  if (!plain && text.contains('.')) marks_ |= formats::kUnsurePoint;
  if (!plain && text.contains(',')) marks_ |= formats::kUnsureComma;
}

void Profile::add_date(std::string_view text) {
  if (parse_day(text)) return;
  if (std::ranges::all_of(text, is_digit)) {
    dates_ = {};
    return;
  }
  if (parse_instant(text)) {
    has_time_ = true;
    return;
  }
  const auto month_first = formats::parse_moment(text, false),
             day_first = formats::parse_moment(text, true);
  dates_ = {dates_[0] && month_first, dates_[1] && day_first};
  if (!dates_[0] && !dates_[1]) return;
  if (month_first != day_first) marks_ |= formats::kUnsureDate;
  for (const auto& moment : {month_first, day_first}) {
    has_time_ =
        has_time_ || text.contains(':') || (moment && moment->instant() != start_of(moment->day));
  }
}

void Profile::add_word(std::string_view text) {
  const std::string word = ascii_lower(text);
  all_words_ = word == "true" || word == "false" || word == "yes" || word == "no";
  only_no_ = only_no_ && word == "no";
}

void Profile::merge(const Profile& other) {
  any_ |= other.any_;
  all_nested_ &= other.all_nested_;
  one_spelling_ &= other.one_spelling_;
  marks_ |= other.marks_;
  has_time_ |= other.has_time_;
  all_words_ &= other.all_words_;
  only_no_ &= other.only_no_;
  for (size_t i = 0; i < 2; ++i) {
    const Numbers &a = numbers_[i], &b = other.numbers_[i];
    numbers_[i] = {a.fit && b.fit,
                   a.fit_double && b.fit_double,
                   a.exponent || b.exponent,
                   std::max(a.whole_digits, b.whole_digits),
                   std::min(a.least_scale, b.least_scale),
                   std::max(a.scale, b.scale)};
    dates_[i] = dates_[i] && other.dates_[i];
  }
}

Type Profile::type(formats::Conventions conventions) const {
  if (!any_) return {};
  if (all_nested_) return {Type::Json};
  if (all_words_ && !only_no_) return {Type::Boolean};
  if (dates_[conventions.day_first ? 1 : 0]) return {has_time_ ? Type::Timestamp : Type::Date};
  return numbers_[conventions.decimal_comma ? 1 : 0].type();
}

formats::Evidence Profile::evidence() const {
  using namespace formats;
  if (!any_) return 0;
  if (numbers_[0].fit != numbers_[1].fit) return numbers_[0].fit ? kDecimalPoint : kDecimalComma;
  if (dates_[0] != dates_[1]) return dates_[0] ? kMonthFirst : kDayFirst;
  if (numbers_[0].fit) return marks_ & (kUnsurePoint | kUnsureComma);
  return dates_[0] ? marks_ & kUnsureDate : 0;
}

}  // namespace varve::onboard
