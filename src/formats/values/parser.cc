#include "formats/values/parser.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/text.h"
#include "formats/json/compact.h"
#include "formats/values/date_format.h"
#include "formats/values/dates.h"
#include "formats/values/numbers.h"
#include "formats/values/spaces.h"

namespace varve::formats {
namespace {

constexpr int kBigintDigits = 19;

// A number of the form [-]digits[.digits] that is short enough for 64 bits, as nearly every number
// that a program writes is.
struct CleanNumber {
  int64_t digits = 0;  // It has the sign, but not the point.
  int whole = 0;       // This many digits stand before the point.
  int fraction = 0;    // This many stand after it.
  Evidence shows = 0;

  bool read(std::string_view text) {
    if (text.empty() || text.size() > Type::kMaxNarrowPrecision) return false;
    const bool negative = text.front() == '-';
    const char* const first = text.data() + (negative ? 1 : 0);
    const char* const end = text.data() + text.size();
    const char* at = add_digits(first, end);
    whole = static_cast<int>(at - first);
    if (whole == 0) return false;
    if (at != end) {
      fraction = static_cast<int>(end - at) - 1;
      if (*at != '.' || fraction == 0 || add_digits(at + 1, end) != end) return false;
      shows = fraction == 3 && whole <= 3 && *first != '0' ? kUnsurePoint : kDecimalPoint;
    }
    if (negative) digits = -digits;
    return true;
  }

  const char* add_digits(const char* at, const char* end) {
    for (; at != end && is_digit(*at); ++at) digits = digits * 10 + (*at - '0');
    return at;
  }

  [[nodiscard]] std::optional<int64_t> scaled(int precision, int scale) const {
    if (precision > Type::kMaxNarrowPrecision || fraction > scale || whole > precision - scale)
      return {};
    return digits * static_cast<int64_t>(kPowersOfTen[scale - fraction]);
  }

  // Both operands are exact, so the quotient is rounded once, and rightly.
  [[nodiscard]] std::optional<double> real() const {
    if (whole + fraction > std::numeric_limits<double>::digits10) return {};
    return static_cast<double>(digits) /
           static_cast<double>(static_cast<int64_t>(kPowersOfTen[fraction]));
  }
};

std::optional<bool> parse_clean_boolean(std::string_view text) {
  // The length picks the word, so that true and false at random cost no branch.
  const bool value = text.size() == 4;
  if (text.size() != 4 && text.size() != 5) return {};
  if (std::memcmp(text.data(), value ? "true" : "fals", 4) != 0 || text.back() != 'e') return {};
  return value;
}

std::optional<bool> parse_boolean(std::string_view text) {
  // The lists include the words that spreadsheets save in German, French, Spanish, Italian and
  // Dutch.
  constexpr std::string_view kTrue[] = {"true", "t",   "yes",  "y",         "1",    "on",  "wahr",
                                        "ja",   "oui", "vrai", "verdadero", "vero", "waar"};
  constexpr std::string_view kFalse[] = {"false", "f",   "no",   "n",     "0",   "off",   "falsch",
                                         "nein",  "non", "faux", "falso", "nee", "onwaar"};
  const std::string word = ascii_lower(text);
  if (std::ranges::contains(kTrue, word)) return true;
  if (std::ranges::contains(kFalse, word)) return false;
  return {};
}

// Where no order of day and month is given, a date that could have either is rejected.
std::optional<Moment> parse_moment_in_order(std::string_view text, std::optional<bool> day_first) {
  const auto moment = parse_moment(text, day_first.value_or(false));
  if (day_first) return moment;
  const auto other = parse_moment(text, true);
  if (moment && other) return moment == other ? moment : std::nullopt;
  return moment ? moment : other;
}

bool has_mark(std::string_view number) { return number.contains('.') || number.contains(','); }

std::string hint_for(Type type, std::string_view text, bool may_be_null) {
  const std::string_view unit = type.is_number() ? unit_of(trim_spaces(text)) : "";
  const std::string other_type =
      type.is_moment() ? "give its spelling in the column's `format` or in `date_format` (%y for a "
                         "year of two digits, epoch_s or epoch_ms for a count)"
      : unit.empty()   ? "declare a type that holds it"
                       : "give the column unit = \"" + printable(unit) + "\"";
  if (!may_be_null) return "mend the value, or " + other_type;
  return "mend the value, " + other_type +
         R"(, list it in `null_values`, or set on_bad_value = "null")";
}

}  // namespace

ValueParser::ValueParser(const ReadOptions& options, Conventions conventions)
    : options_(options), conventions_(conventions), has_null_values_(!options.null_values.empty()) {
  if (!options.decimal_mark.empty()) conventions_.decimal_comma = options.decimal_mark == ",";
  if (!options.time_zone.empty()) zone_ = TimeZone::find(options.time_zone);
}

template <class T>
bool ValueParser::keep(const std::optional<T>& value) {
  if (value) std::memcpy(cell_.data(), &*value, sizeof(T));
  return value.has_value();
}

inline bool ValueParser::read_clean(Type type, const Field& field, Evidence& evidence) {
  const std::string_view text = field.text;
  if (type.kind == Type::Boolean) return keep(parse_clean_boolean(text));
  if (type.kind == Type::Date) return options_.date_format.empty() && keep(parse_day(text));
  if (type.kind == Type::Timestamp)
    return options_.date_format.empty() && !zone_ && keep(parse_instant(text));

  CleanNumber number;
  if (!number.read(text)) return false;
  if (field.kind == Field::Plain) number.shows = 0;
  if (number.shows != 0 && conventions_.decimal_comma) return false;
  const bool kept = type.kind == Type::Double ? keep(number.real())
                    : type.kind == Type::Decimal
                        ? keep(number.scaled(type.precision, type.scale))
                        : keep(number.scaled(Type::kMaxNarrowPrecision, 0));
  if (kept && options_.decimal_mark.empty()) evidence |= number.shows;
  return kept;
}

Value ValueParser::parse_typed(Type type, const Field& field, Evidence& evidence,
                               const Spelling* spelling) {
  if (own_spelling_) [[unlikely]] {
    if (const auto value = parse_own(type, field)) return *value;
  }
  if (has_null_values_ && std::ranges::contains(options_.null_values, field.text)) {
    return {{}, Value::Null};
  }
  if (type.kind == Type::Text) return {field.text, Value::Good};
  if (type.kind == Type::Json) return parse_json(field);
  if (spelling == nullptr && read_clean(type, field, evidence)) [[likely]]
    return {{cell_.data(), type.width()}, Value::Good};
  return parse_spelled(type, field, evidence, spelling);
}

Value ValueParser::parse_spelled(Type type, Field field, Evidence& evidence,
                                 const Spelling* spelling) {
  if (spelling == nullptr && type.is_number()) drop_percent(field, bare_);
  std::string_view text = trim_spaces(field.text);
  if (text.empty() || std::ranges::contains(options_.null_values, text)) return {{}, Value::Null};
  const bool plain = field.kind == Field::Plain;
  bool good = false;
  if (type.kind == Type::Boolean) {
    good = keep(parse_boolean(text));
  } else if (type.is_moment()) {
    good = read_moment(type, text, plain,
                       spelling != nullptr ? spelling->format : options_.date_format, evidence);
  } else {
    if (spelling != nullptr) text = without_unit(text, spelling->unit, bare_);
    // Excel's accounting format pads a dash that stands for nothing with the unit.
    if (std::ranges::contains(options_.null_values, text) && !text.empty())
      return {{}, Value::Null};
    good = plain ? read_plain_number(type, text) : read_spelled_number(type, text, evidence);
  }
  return good ? Value{{cell_.data(), type.width()}, Value::Good} : Value{{}, Value::Bad};
}

std::optional<Value> ValueParser::parse_own(Type type, const Field& field) {
  const std::string_view text = field.text;
  if (type.kind == Type::Text) return Value{text, Value::Good};
  if (type.kind == Type::Json) return parse_json(field);
  bool good = false;
  if (type.kind == Type::Boolean) {
    good = keep(parse_boolean(text));
  } else if (type.kind == Type::Date) {
    good = keep(parse_day(text));
  } else if (type.kind == Type::Timestamp) {
    good = keep(parse_instant(text));
  } else {
    good = (field.kind == Field::Plain || !has_mark(text)) && read_plain_number(type, text);
  }
  if (!good) return {};
  return Value{{cell_.data(), type.width()}, Value::Good};
}

std::optional<Field> ValueParser::respell(Type type, const Field& field, Evidence& evidence,
                                          const Spelling* spelling) {
  if (field.kind == Field::Null) return {};
  if (field.kind == Field::Plain && type.is_number() && !has_null_values_) return {};
  Evidence shows = 0;
  const Value value = parse(type, field, shows, spelling);
  evidence |= shows;
  if (value.state == Value::Null) return Field{{}, field.column, Field::Null};

  if (type.is_moment()) {
    const bool is_by_options = !options_.date_format.empty() || spelling != nullptr || zone_;
    if (value.state == Value::Bad || (shows == 0 && !is_by_options)) return {};
    scratch_ = cell_text(type, value.cell);
    // An offset can take a time out of the years that have an ISO spelling in UTC.
    if (scratch_ == field.text || !parse_instant(scratch_)) return {};
    return Field{scratch_, field.column, Field::String};
  }
  if (!type.is_number() || field.kind == Field::Plain ||
      (spelling == nullptr && !has_mark(field.text)))
    return {};
  // An unsure number is respelled even if its type does not hold it, or it would be in doubt again.
  if (value.state == Value::Bad && shows == 0) return {};
  const bool comma =
      shows == kDecimalComma || (shows != kDecimalPoint && conventions_.decimal_comma);
  const std::string_view number = without_unit(
      trim_spaces(field.text), spelling != nullptr ? std::string_view(spelling->unit) : "", bare_);
  if (!respell_number(number, comma ? ',' : '.', scratch_)) return {};
  make_json_number(scratch_);
  return Field{scratch_, field.column, Field::Plain};
}

Value ValueParser::parse_json(const Field& field) {
  if (field.kind == Field::Nested) return {field.text, Value::Good};
  if (field.kind == Field::Text && trim(field.text).empty()) return {{}, Value::Null};
  scratch_.clear();
  if (field.kind == Field::String || !append_compact_json(field.text, scratch_)) {
    if (field.kind == Field::Text) return {{}, Value::Bad};
    scratch_.clear();
    append_json_string(field.text, scratch_);
  }
  return scratch_ == "null" ? Value{{}, Value::Null} : Value{scratch_, Value::Good};
}

bool ValueParser::read_plain_number(Type type, std::string_view text) {
  if (type.kind == Type::Double) return keep(parse_double(text));
  if (type.kind == Type::Decimal) return keep(parse_scaled(text, type.precision, type.scale));
  const auto whole = parse_scaled(text, kBigintDigits, 0);
  return whole && *whole == static_cast<int64_t>(*whole) && keep(whole);
}

bool ValueParser::read_spelled_number(Type type, std::string_view text, Evidence& evidence) {
  const bool has_comma = text.contains(',');
  const char usual = conventions_.decimal_comma ? ',' : '.';
  if (!options_.decimal_mark.empty() || (!has_comma && !text.contains('.'))) {
    if (respell_number(text, usual, scratch_)) return read_plain_number(type, scratch_);
    // This reads NaN and Infinity.
    return std::ranges::none_of(text, is_digit) && read_plain_number(type, text);
  }
  const bool as_point = respell_number(text, '.', scratch_);
  const bool as_comma = respell_number(text, ',', scratch_);
  if (!as_point && !as_comma) return false;
  const bool unsure = as_point && as_comma;
  const char mark = unsure ? usual : as_comma ? ',' : '.';
  const bool good = respell_number(text, mark, scratch_) && read_plain_number(type, scratch_);
  if (unsure) {
    evidence |= has_comma ? kUnsureComma : kUnsurePoint;
  } else if (good) {
    evidence |= as_comma ? kDecimalComma : kDecimalPoint;
  }
  return good;
}

bool ValueParser::read_moment(Type type, std::string_view text, bool plain,
                              const std::string& format, Evidence& evidence) {
  std::optional<Moment> moment;
  Evidence shows = 0;
  if (!format.empty()) {
    // A Parquet date is plain whatever the format says; a JSON number such as 25032021 is not.
    if (!plain || parse_double(text)) moment = parse_moment_as(text, format);
    if (!moment) moment = parse_moment_in_order(text, puts_day_first(format));
  } else {
    const auto day_first = parse_moment(text, true), month_first = parse_moment(text, false);
    if (day_first != month_first)
      shows = !day_first ? kMonthFirst : !month_first ? kDayFirst : kUnsureDate;
    moment = day_first && (conventions_.day_first || !month_first) ? day_first : month_first;
  }
  if (!moment || (type.kind == Type::Date && moment->time != 0)) return false;
  evidence |= shows;
  if (type.kind == Type::Date) return keep(std::optional(moment->day));
  const Instant instant = moment->instant();
  return keep(std::optional(zone_ && !moment->has_zone ? zone_->instant_at(instant) : instant));
}

void drop_percent(Field& field, std::string& room) {
  if (field.kind != Field::Plain || !field.text.ends_with('%')) return;
  field.text = room.assign(field.text.substr(0, field.text.size() - 1)).append("e-2");
}

Error ValueParser::explain(std::string_view column, Type type, const Field& field,
                           bool may_be_null) const {
  std::string plain;
  const auto reads_with = [&](char mark) {
    return (options_.decimal_mark.empty() || options_.decimal_mark.front() == mark) &&
           respell_number(trim_spaces(field.text), mark, plain);
  };
  const std::string cause = type.is_number() && (reads_with('.') || reads_with(','))
                                ? " cannot be held exactly as "
                                : " is not a valid ";
  return data_error(
      "bad-value",
      "in column " + in_quotes(column) + ", " + in_quotes(field.text) + cause + type.name(),
      hint_for(type, field.text, may_be_null));
}

}  // namespace varve::formats
