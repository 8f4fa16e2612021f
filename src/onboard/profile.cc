#include "onboard/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/text.h"
#include "formats/values/date_format.h"
#include "formats/values/dates.h"
#include "formats/values/numbers.h"
#include "formats/values/spaces.h"
#include "onboard/text_table.h"

namespace varve::onboard {
namespace {

using formats::Field;

constexpr int kDoubleDigits = std::numeric_limits<double>::digits10;

// The usual spellings are read with no format. These have two-digit years, or are Oracle's and
// Db2's.
constexpr std::string_view kDateFormats[] = {"%d/%m/%y",
                                             "%m/%d/%y",
                                             "%d.%m.%y",
                                             "%d-%m-%y",
                                             "%m-%d-%y",
                                             "%d-%b-%y",
                                             "%d %b %y",
                                             "%d%b%y",
                                             "%b %d, %y",
                                             "%d-%b-%y %I.%M.%S %p",
                                             "%d-%b-%y %I.%M.%S.%f %p",
                                             "%Y-%m-%d-%H.%M.%S.%f",
                                             "%d%b%Y:%H:%M:%S"};
constexpr std::string_view kCountFormats[] = {"%Y%m%d", "epoch_s", "epoch_ms", "epoch_us"};

// Letters before digits are more often a code, so only a currency's count, and then after a space.
bool is_unit(std::string_view unit, std::string_view text) {
  constexpr std::string_view kSigns[] = {"%",  "‰",   "$",   "€",  "£",  "¥",  "￥", "₹",   "₩",
                                         "₽",  "₺",   "₪",   "฿",  "₫",  "₴",  "R$", "US$", "C$",
                                         "A$", "HK$", "NT$", "S$", "zł", "Kč", "円", "元"};
  constexpr std::string_view kWords[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "NZD",
                                         "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "CNY", "HKD",
                                         "SGD", "INR", "BRL", "MXN", "ZAR", "kr",  "kr.", "Ft",
                                         "bp",  "bps", "kg",  "km",  "kWh", "MWh"};
  return std::ranges::contains(kSigns, unit) ||
         (std::ranges::contains(kWords, unit) && (text.contains(' ') || text.contains("\u00A0")));
}

bool is_address(std::string_view text) {
  const auto is_byte = [](std::string_view part) {
    return parse_integer(part).value_or(256) < 256;
  };
  return std::ranges::count(text, '.') == 3 && std::ranges::all_of(split(text, '.'), is_byte);
}

void keep_first(std::string& kept, std::string_view text) {
  if (kept.empty()) kept = text;
}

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

void Profile::add(const Field& field, Day day) {
  if (field.kind == Field::Null) return;
  all_nested_ = all_nested_ && field.kind == Field::Nested;
  const std::string_view text = formats::trim_spaces(field.text);
  // A number's own NaN is no placeholder.
  if (field.kind != Field::Plain && is_placeholder(text))
    return void(signs_.placeholders.emplace(text));
  if (text.size() != field.text.size() || text.empty()) one_spelling_ = false;
  if (text.empty()) return;
  any_ = true;
  keep_first(signs_.first, text);
  // A JSON writer that put a number or a word in quotes meant it as text.
  if (field.kind == Field::String) numbers_[0].fit = numbers_[1].fit = all_words_ = false;
  const bool was_typed = numbers_[0].fit || numbers_[1].fit || dates_[0] || dates_[1];
  if (numbers_[0].fit || numbers_[1].fit) add_number({text, field.column, field.kind});
  if (dates_[0] || dates_[1]) add_date(text, day);
  if (formats_ != 0) add_formatted_date(text);
  if (all_words_) add_word(text);
  if (numbers_[0].fit || numbers_[1].fit || dates_[0] || dates_[1]) return void(++figures_);
  if (was_typed && (figures_ > 0 || !is_figure(text))) keep_first(odd_, text);
  count_figure(text);
}

// Most columns of text show themselves at once, and are then looked at no more.
void Profile::count_figure(std::string_view text) {
  constexpr size_t kMostOthers = 20;
  if (others_ > kMostOthers && others_ > figures_ / 4) return void(++others_);
  ++(is_figure(text) ? figures_ : others_);
}

const std::string* Profile::odd_one_out() const {
  return !odd_.empty() && figures_ >= 2 * others_ && figures_ >= 2 ? &odd_ : nullptr;
}

void Profile::note_spelling(std::string_view text) {
  constexpr size_t kMostSpellings = 10'000, kLongestVersion = 6;
  const size_t point = text.rfind('.'), comma = text.rfind(',');
  if (point != text.npos) keep_first(signs_.with_point, text);
  if (comma != text.npos) {
    keep_first(signs_.with_comma, text);
    const auto places = static_cast<int>(text.size() - comma - 1);
    comma_places_ = comma_places_ == 0 || comma_places_ == places ? places : -1;
    has_decimal_signs_ |=
        point < comma || text.starts_with("0,") || text.starts_with('-') || !signs_.unit.empty();
    signs_.is_surely_decimal = has_decimal_signs_ || comma_places_ >= 2;
  }
  if (point == text.npos || comma != text.npos || text.size() > kLongestVersion ||
      text.size() - point > 3)
    return;
  const std::string value(text.substr(0, text.find_last_not_of('0') + 1));
  if (value.ends_with('.') || spellings_.size() == kMostSpellings) return;
  const std::string& first = spellings_.emplace(value, text).first->second;
  if (first != text) keep_first(signs_.same_number, in_quotes(first) + " and " + in_quotes(text));
  if (text.ends_with('0')) keep_first(last_zero_, text);
  has_one_place_ |= text.size() - point == 2;
  if (has_one_place_) keep_first(signs_.with_last_zero, last_zero_);
}

void Profile::add_formatted_date(std::string_view text) {
  // 1.2.10 is more likely a version.
  const bool is_short = text.size() < std::string_view("01.02.10").size() && text.contains('.');
  uint32_t fitting = 0;
  for (size_t i = 0; i < std::size(kDateFormats) && !is_short; ++i) {
    const auto moment = (formats_ >> i & 1) != 0
                            ? formats::parse_moment_as(text, std::string(kDateFormats[i]))
                            : std::nullopt;
    if (!moment) continue;
    fitting |= uint32_t{1} << i;
    has_time_ |= moment->time != 0 || text.contains(':');
  }
  formats_ = fitting;
}

std::vector<std::string> Profile::date_formats() const {
  std::vector<std::string> fitting;
  for (size_t i = 0; i < std::size(kDateFormats) && any_; ++i) {
    if ((formats_ >> i & 1) != 0) fitting.emplace_back(kDateFormats[i]);
  }
  return fitting;
}

std::string_view Profile::format_of_count() const {
  return any_ && counts_ != 0 ? kCountFormats[std::countr_zero(counts_)] : "";
}

void Profile::add_number(const Field& field) {
  std::string_view text = field.text;
  const bool plain = field.kind == Field::Plain;
  std::string bare, signed_plainly;
  if (!is_digit(text.front()) || !is_digit(text.back())) {
    const std::string_view unit = formats::unit_of(text);
    if (is_unit(unit, text) && (signs_.unit.empty() || signs_.unit == unit)) {
      signs_.unit = unit;
      keep_first(signs_.with_unit, text);
      text = formats::without_unit(text, unit, bare);
      one_spelling_ = false;
    }
    // Accountants put a minus as (5.00), and a change has its plus. Without a fraction or a unit,
    // those are more likely a note's number and a telephone's.
    const bool is_amount = !bare.empty() || text.contains('.') || text.contains(',');
    if (is_amount && text.size() > 2 && text.starts_with('(') && text.ends_with(')'))
      text = text.substr(1, text.size() - 2);
    if (is_amount && text.starts_with('+') && std::ranges::count(text, '.') < 2)
      text.remove_prefix(1);
    if (is_amount && text.ends_with('-')) text.remove_suffix(1);
    if (text.starts_with('.') || text.starts_with("-."))
      text = signed_plainly.assign("0").append(text.substr(text.find('.')));
  }
  signs_.all_addresses = signs_.all_addresses && is_address(text);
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
  for (size_t i = 0; i < std::size(kCountFormats) && counts_ != 0; ++i) {
    constexpr Day kYear1990 = 7305, kYear2100 = 47'482, kYear1900 = -25'567;
    const auto moment = whole && (i > 0 || text.size() == 8)
                            ? formats::parse_moment_as(text, std::string(kCountFormats[i]))
                            : std::nullopt;
    const bool is_likely =
        moment && moment->day >= (i == 0 ? kYear1900 : kYear1990) && moment->day < kYear2100;
    counts_ &= (is_likely ? 0xF : 0xF ^ 1 << i);
  }
  if (!possible || whole) return;
  one_spelling_ = false;
  if (!plain) note_spelling(text);
  if (!plain && numbers_[0].fit && numbers_[1].fit) keep_first(signs_.unsure, text);
  if (!plain && text.contains('.')) marks_ |= formats::kUnsurePoint;
  if (!plain && text.contains(',')) marks_ |= formats::kUnsureComma;
}

void Profile::add_date(std::string_view text, Day day) {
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
  if (month_first != day_first) {
    constexpr Day kNear = 7;
    marks_ |= formats::kUnsureDate;
    keep_first(signs_.unsure, text);
    near_ = {near_[0] && month_first && std::abs(month_first->day - day) <= kNear,
             near_[1] && day_first && std::abs(day_first->day - day) <= kNear};
  }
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
  const Signs& more = other.signs_;
  const bool has_two_units = !signs_.unit.empty() && !more.unit.empty() && signs_.unit != more.unit;
  for (const auto sign :
       {&Signs::first, &Signs::with_comma, &Signs::with_point, &Signs::unsure, &Signs::unit,
        &Signs::with_unit, &Signs::with_last_zero, &Signs::same_number})
    keep_first(signs_.*sign, more.*sign);
  signs_.placeholders.insert_range(more.placeholders);
  signs_.all_addresses &= more.all_addresses;
  signs_.is_surely_decimal |= more.is_surely_decimal;
  keep_first(odd_, has_two_units ? more.with_unit : other.odd_);
  figures_ += other.figures_;
  others_ += other.others_;
  formats_ &= other.formats_;
  counts_ &= other.counts_;
  any_ |= other.any_;
  all_nested_ &= other.all_nested_;
  one_spelling_ &= other.one_spelling_;
  marks_ |= other.marks_;
  has_time_ |= other.has_time_;
  all_words_ &= other.all_words_;
  only_no_ &= other.only_no_;
  for (size_t i = 0; i < 2; ++i) {
    const Numbers &a = numbers_[i], &b = other.numbers_[i];
    numbers_[i] = {a.fit && b.fit && !has_two_units,
                   a.fit_double && b.fit_double,
                   a.exponent || b.exponent,
                   std::max(a.whole_digits, b.whole_digits),
                   std::min(a.least_scale, b.least_scale),
                   std::max(a.scale, b.scale)};
    dates_[i] = dates_[i] && other.dates_[i];
    near_[i] = near_[i] && other.near_[i];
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
  // A file that is dated 4 March is hardly about 3 April.
  if (dates_[0] && near_[0] != near_[1]) return near_[0] ? kMonthFirst : kDayFirst;
  return dates_[0] ? marks_ & kUnsureDate : 0;
}

}  // namespace varve::onboard
