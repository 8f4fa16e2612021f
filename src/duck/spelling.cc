// Values as text and as JSON.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/time.h"
#include "duck/rows.h"

namespace varve::duck {
namespace {

std::string real_text(double value, int width) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const std::string text =
      width == 4 ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string clock_text(Duration time) {
  std::string text = format_time_of_day(time);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// DuckDB packs the time of day above 24 bits that count down from the greatest offset.
std::string zoned_clock_text(uint64_t bits) {
  constexpr int kGreatestOffset = 16 * 60 * 60 - 1;
  const int offset = kGreatestOffset - static_cast<int>(bits & 0xFFFFFF);
  return fmt::format("{}{}{:02}:{:02}", clock_text(static_cast<Duration>(bits >> 24)),
                     offset < 0 ? '-' : '+', std::abs(offset) / 3600, std::abs(offset) / 60 % 60);
}

// SQL has dates far outside the years that a lake has; the calendar repeats every 400 years.
std::string day_text(int64_t day) {
  constexpr int64_t kCycle = 146'097;
  const Date date = to_date(static_cast<Day>(day % kCycle));
  return fmt::format("{:04}-{:02}-{:02}", date.year + day / kCycle * 400, date.month, date.day);
}

std::string moment_text(const Value& value, char separator, std::string_view utc) {
  if (value.infinity() != 0) return value.infinity() < 0 ? "-infinity" : "infinity";
  if (value.field().kind == Kind::Date) return day_text(value.integer());
  const Day day = day_of(value.integer());
  return fmt::format("{}{}{}{}", day_text(day), separator,
                     clock_text(value.integer() - start_of(day)),
                     value.field().kind == Kind::TimestampTz ? utc : "");
}

std::string interval_text(Interval interval) {
  std::vector<std::string> parts;
  const auto add = [&](int count, std::string_view unit) {
    if (count != 0) parts.push_back(fmt::format("{} {}{}", count, unit, count == 1 ? "" : "s"));
  };
  add(interval.months / 12, "year");
  add(interval.months % 12, "mon");
  add(interval.days, "day");
  if (interval.microseconds != 0 || parts.empty()) {
    parts.push_back((interval.microseconds < 0 ? "-" : "") +
                    clock_text(std::abs(interval.microseconds)));
  }
  return join(parts, " ");
}

std::string hex(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(c));
  return text;
}

std::string uuid_text(std::string_view bytes) {
  std::string text = hex(bytes);
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

// The first byte counts the bits of padding after it.
std::string bits_text(std::string_view bytes) {
  std::string text;
  for (const char c : bytes.substr(1)) text += fmt::format("{:08b}", static_cast<uint8_t>(c));
  return text.substr(static_cast<uint8_t>(bytes[0]));
}

// A bignum is three bytes of header and then big-endian digits. A negative number has every bit
// flipped.
std::string bignum_text(std::string_view bytes) {
  const bool negative = (bytes[0] & 0x80) == 0;
  std::string digits = "0";  // The lowest digit is first.
  for (const char c : bytes.substr(3)) {
    int carry = static_cast<uint8_t>(negative ? ~c : c);
    for (size_t i = 0; i < digits.size() || carry != 0; ++i, carry /= 10) {
      if (i == digits.size()) digits += '0';
      carry += (digits[i] - '0') * 256;
      digits[i] = static_cast<char>('0' + carry % 10);
    }
  }
  if (negative) digits += '-';
  std::ranges::reverse(digits);
  return digits;
}

// Terminals obey these as they do the escape character.
bool starts_c1_control(std::string_view text) {
  return text.size() > 1 && text[0] == '\xC2' && static_cast<uint8_t>(text[1]) < 0xA0;
}

// In JSON a raw line break can only be outside a string, and a C1 control only inside one.
std::string on_one_line(std::string_view json) {
  std::string line;
  for (size_t i = 0; i < json.size(); ++i) {
    if (starts_c1_control(json.substr(i))) {
      line += fmt::format("\\u{:04x}", static_cast<uint8_t>(json[++i]));
    } else {
      line += json[i] == '\n' || json[i] == '\r' ? ' ' : json[i];
    }
  }
  return line;
}

std::string nested_json(const Value& value) {
  const Field& field = value.field();
  const bool is_tuple = field.kind == Kind::Struct && field.children[0].name.empty();
  const bool is_array = field.kind == Kind::List || is_tuple;
  std::vector<std::string> parts;
  for (size_t i = 0; const Value& item : value.items()) {
    if (is_array) {
      parts.push_back(item.json());
    } else if (field.kind == Kind::Struct) {
      parts.push_back(json_string(field.children[i++].name) + ":" + item.json());
    } else {
      const auto entry = item.items();
      parts.push_back(json_string(entry[0].text()) + ":" + entry[1].json());
    }
  }
  return is_array ? "[" + join(parts, ",") + "]" : "{" + join(parts, ",") + "}";
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(text, json, JsonEscapes::ForTerminal);
  return json;
}

std::string Value::text() const {
  if (is_null()) return "";
  switch (field_->kind) {
    case Kind::Boolean:
      return boolean() ? "true" : "false";
    case Kind::Integer:
      return fmt::to_string(wide_integer());
    case Kind::Unsigned:
      return fmt::to_string(static_cast<unsigned __int128>(wide_integer()));
    case Kind::Real:
      return real_text(real(), field_->width);
    case Kind::Decimal:
      return decimal_text(wide_integer(), field_->scale);
    case Kind::Text:
    case Kind::Json:
      return std::string(bytes());
    case Kind::Blob:
      return "\\x" + hex(bytes());
    case Kind::Uuid:
      return uuid_text(bytes());
    case Kind::Time:
      return clock_text(integer());
    case Kind::TimeTz:
      return zoned_clock_text(integer());
    case Kind::Date:
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return moment_text(*this, ' ', "+00");
    case Kind::Interval:
      return interval_text(interval());
    case Kind::Bits:
      return bits_text(bytes());
    case Kind::Bignum:
      return bignum_text(bytes());
    default:
      return nested_json(*this);
  }
}

std::string Value::json() const {
  if (is_null()) return "null";
  switch (field_->kind) {
    case Kind::Boolean:
    case Kind::Integer:
    case Kind::Unsigned:
    case Kind::Decimal:
    case Kind::Bignum:
    case Kind::List:
    case Kind::Struct:
    case Kind::Map:
      return text();
    case Kind::Real:
      return std::isfinite(real()) ? text() : json_string(text());
    case Kind::Text:
      return json_string(bytes());
    case Kind::Json:
      return on_one_line(bytes());
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return json_string(moment_text(*this, 'T', "Z"));
    default:
      return json_string(text());
  }
}

}  // namespace varve::duck
