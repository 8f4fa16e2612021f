#include "formats/debezium/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/base64.h"
#include "base/debezium.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/json/splitter.h"

namespace varve::formats {
namespace {

struct NamedEncoding {
  std::string_view name;
  Encoding::Kind kind;
  int64_t per_second = 1;
};

constexpr NamedEncoding kEncodings[] = {
    {"org.apache.kafka.connect.data.Decimal", Encoding::Decimal},
    {"io.debezium.data.VariableScaleDecimal", Encoding::ScaledDecimal},
    {"org.apache.kafka.connect.data.Date", Encoding::Date},
    {"io.debezium.time.Date", Encoding::Date},
    {"org.apache.kafka.connect.data.Time", Encoding::Time, 1'000},
    {"io.debezium.time.Time", Encoding::Time, 1'000},
    {"io.debezium.time.MicroTime", Encoding::Time, 1'000'000},
    {"io.debezium.time.NanoTime", Encoding::Time, 1'000'000'000},
    {"org.apache.kafka.connect.data.Timestamp", Encoding::Timestamp, 1'000},
    {"io.debezium.time.Timestamp", Encoding::Timestamp, 1'000},
    {"io.debezium.time.MicroTimestamp", Encoding::Timestamp, 1'000'000},
    {"io.debezium.time.NanoTimestamp", Encoding::Timestamp, 1'000'000'000},
    {"io.debezium.data.Json", Encoding::Document}};

// Spells a big-endian two's complement number. PostgreSQL's declared precision is at most 1,000.
std::optional<std::string> decimal_of(std::string_view base64, int64_t scale) {
  constexpr int64_t kMostDigits = 1000;
  std::string bytes = from_base64(base64).value_or("");
  if (bytes.empty() || bytes.size() > kMostDigits / 2 || scale > kMostDigits ||
      scale < -kMostDigits)
    return {};
  const bool negative = (bytes.front() & 0x80) != 0;
  unsigned carry = 1;
  for (char& byte : bytes | std::views::reverse | std::views::take(negative ? bytes.size() : 0)) {
    carry += static_cast<uint8_t>(~byte);
    byte = static_cast<char>(carry);
    carry >>= 8;
  }
  std::string digits;  // The least significant is first.
  while (bytes.find_first_not_of('\0') != std::string::npos) {
    unsigned rest = 0;
    for (char& byte : bytes) {
      rest = rest << 8 | static_cast<uint8_t>(byte);
      byte = static_cast<char>(rest / 10);
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  if (scale < 0 && !digits.empty()) digits.insert(0, -scale, '0');
  const auto places = static_cast<size_t>(std::max<int64_t>(scale, 0));
  digits.resize(std::max(digits.size(), places + 1), '0');
  if (places > 0) digits.insert(places, ".");
  if (negative) digits += '-';
  std::ranges::reverse(digits);
  return digits;
}

std::optional<std::string> scaled_decimal_of(std::string_view json) {
  return read_json(json,
                   [](const Json& parts) {
                     return decimal_of(parts.at("value").get<std::string>(), parts.at("scale"));
                   })
      .value_or(std::nullopt);
}

// A fraction finer than a microsecond is cut. A count that is too large stays too large.
Duration microseconds_of(int64_t count, int64_t per_second) {
  constexpr int64_t kFar = kForever / 2;
  if (per_second > kSecond) {
    const int64_t parts = per_second / kSecond;
    return count / parts - (count % parts < 0 ? 1 : 0);
  }
  const int64_t unit = kSecond / per_second;
  return std::clamp(count, -kFar / unit, kFar / unit) * unit;
}

std::string clock_text(Duration time) {
  const std::string text = format_time_of_day(time < 0 ? -time : time);
  return (time < 0 ? "-" : "") + (time % kSecond == 0 ? text.substr(0, text.find('.')) : text);
}

// The connector sends PostgreSQL's infinities as days that no calendar has.
std::string day_text(int64_t day) {
  constexpr int64_t kFirst = -719'162, kLast = 2'932'896;
  if (day < kFirst || day > kLast) return day < 0 ? "-infinity" : "infinity";
  return format_day(static_cast<Day>(day));
}

std::optional<std::string> moment_of(const Encoding& encoding, std::string_view text) {
  const auto count = parse_integer(text);
  if (!count) return {};
  if (encoding.kind == Encoding::Date) return day_text(*count);
  const Duration time = microseconds_of(*count, encoding.per_second);
  if (encoding.kind == Encoding::Time) return clock_text(time);
  const std::string day = day_text(day_of(time));
  return day.ends_with('y') ? day : day + " " + clock_text(time - start_of(day_of(time)));
}

void add_encodings(const Json& row, Encodings& encodings) {
  for (const Json& field : row.at("fields")) {
    const auto* known =
        std::ranges::find(kEncodings, field.value("name", ""), &NamedEncoding::name);
    if (known == std::end(kEncodings)) continue;
    Encoding encoding{known->kind, known->per_second, 0, field.at("field")};
    if (known->kind == Encoding::Decimal) {
      const Json& scale = field.at("parameters").at("scale");
      encoding.scale = scale.is_string()
                           ? parse_integer(scale.get<std::string>()).value_or(kForever)
                           : scale.get<int64_t>();
    }
    encodings[fold_name(encoding.column)] = encoding;
  }
}

}  // namespace

Status Encoding::decode(Field& field, std::string& room) const {
  if (field.kind == Field::Null || std::ranges::contains(debezium::kPlaceholders, field.text))
    return {};
  if (kind == Document) {
    if (field.kind == Field::String) field.kind = Field::Text;
    return {};
  }
  // The converter can be told to write decimals as JSON numbers.
  if (kind == Decimal && field.kind == Field::Plain) return {};
  std::optional<std::string> text = kind == Decimal         ? decimal_of(field.text, scale)
                                    : kind == ScaledDecimal ? scaled_decimal_of(field.text)
                                                            : moment_of(*this, field.text);
  if (!text) {
    return fail(data_error("bad-value",
                           fmt::format("in column {}, {} is not encoded as the `schema` says",
                                       in_quotes(column), in_quotes(field.text)),
                           "mend the record in the file's next version"));
  }
  field = {room = *std::move(text), field.column, Field::Plain};
  return {};
}

Result<Encodings> encodings_in(std::string_view schema) {
  return read_json(schema,
                   [](const Json& envelope) {
                     Encodings encodings;
                     for (const Json& member : envelope.value("fields", Json::array())) {
                       const std::string name = member.value("field", "");
                       if ((name == "before" || name == "after") && member.contains("fields"))
                         add_encodings(member, encodings);
                     }
                     return encodings;
                   })
      .transform_error(
          [](const Error&) { return bad_json("its `schema` is not Kafka Connect's"); });
}

}  // namespace varve::formats
