#include "server/postgres/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "pg/values/input.h"
#include "pg/values/moments.h"
#include "pg/values/texts.h"
#include "server/postgres/binary.h"
#include "server/postgres/messages.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {
namespace {

// An empty one means NULL or, if it comes from a reader, a malformed value.
using Text = std::optional<std::string>;
using pg::Oid;

std::unexpected<Error> malformed(std::string_view type) {
  return fail(usage_error("bad-parameter", fmt::format("a parameter is not a valid {}", type),
                          "send it as text, and cast it in the query"));
}

std::string hex(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(c));
  return text;
}

Text numeric_from_binary(Reader& in) {
  constexpr int kMostGroups = 100;  // This is beyond the range of a double.
  const int count = in.number<int16_t>(), weight = in.number<int16_t>();
  const int sign = in.number<uint16_t>();
  const size_t scale = in.number<uint16_t>();
  if (sign == 0xC000) return "NaN";
  if (sign == 0xD000 || sign == 0xF000) return sign == 0xD000 ? "Infinity" : "-Infinity";
  if ((sign != kNumericPlus && sign != kNumericMinus) || std::abs(weight) > kMostGroups ||
      scale > kMostGroups * kNumericDigits) {
    return std::nullopt;
  }
  std::string whole = "0", fraction;
  for (int place = std::max(weight, 0); place >= 0 || place > weight - count; --place) {
    const int group = place <= weight && place > weight - count ? in.number<uint16_t>() : 0;
    if (group > 9999 || in.overrun()) return std::nullopt;
    (place >= 0 ? whole : fraction) += fmt::format("{:04}", group);
  }
  whole.erase(0, std::min(whole.find_first_not_of('0'), whole.size() - 1));
  fraction.resize(scale, '0');
  return (sign == kNumericMinus ? "-" : "") + whole + (scale > 0 ? "." : "") + fraction;
}

template <class T>
Text moment_from_binary(T count, Duration unit, std::string_view offset = "") {
  if (count == std::numeric_limits<T>::max()) return "infinity";
  if (count == std::numeric_limits<T>::min()) return "-infinity";
  const Int128 time = Int128{count} * unit + start_of(kEpochDay);
  if (time < start_of(*to_day({1, 1, 1})) || time >= start_of(*to_day({9999, 12, 31}) + 1)) {
    return std::nullopt;
  }
  const auto instant = static_cast<Instant>(time);
  return unit == kDay ? format_day(day_of(instant)) : pg::local_text(instant).append(offset);
}

Text time_from_binary(Duration time) {
  if (time < 0 || time > kDay) return std::nullopt;
  return format_time_of_day(time);
}

Text zoned_time_from_binary(Reader& in) {
  const Text time = time_from_binary(in.number<int64_t>());
  const int64_t west = in.number<int32_t>(), offset = std::abs(west);
  if (!time) return std::nullopt;
  return fmt::format("{}{}{:02}:{:02}:{:02}", *time, west > 0 ? '-' : '+', offset / 3600,
                     offset / 60 % 60, offset % 60);
}

Text interval_from_binary(Reader& in) {
  const auto microseconds = in.number<int64_t>();
  const auto days = in.number<int32_t>();
  return fmt::format("{} months {} days {} microseconds", in.number<int32_t>(), days, microseconds);
}

Text from_binary(Oid type, Reader& in) {
  switch (type) {
    case pg::kBool:
      return in.number<char>() != 0 ? "true" : "false";
    case pg::kInt2:
      return fmt::to_string(in.number<int16_t>());
    case pg::kInt4:
      return fmt::to_string(in.number<int32_t>());
    case pg::kOid:
      return fmt::to_string(in.number<uint32_t>());
    case pg::kInt8:
      return fmt::to_string(in.number<int64_t>());
    case pg::kFloat4:
      return fmt::to_string(std::bit_cast<float>(in.number<int32_t>()));
    case pg::kFloat8:
      return fmt::to_string(std::bit_cast<double>(in.number<int64_t>()));
    case pg::kNumeric:
      return numeric_from_binary(in);
    case pg::kBytea:
      return "\\x" + hex(in.rest());
    case pg::kUuid:
      return hex(in.bytes(16));
    case pg::kDate:
      return moment_from_binary(in.number<int32_t>(), kDay);
    case pg::kTimestamp:
    case pg::kTimestampTz:
      return moment_from_binary(in.number<int64_t>(), 1, type == pg::kTimestampTz ? "+00" : "");
    case pg::kTime:
      return time_from_binary(in.number<int64_t>());
    case pg::kTimeTz:
      return zoned_time_from_binary(in);
    case pg::kInterval:
      return interval_from_binary(in);
    case pg::kJsonb:
      return in.number<char>() == kJsonbVersion ? Text(in.rest()) : std::nullopt;
    default:
      return std::string(in.rest());
  }
}

Result<Text> read_scalar(Oid type, bool binary, std::optional<std::string_view> bytes) {
  if (!bytes) return Text();
  Reader in(*bytes);
  Text text = binary ? from_binary(type, in) : Text(in.rest());
  if (!text || !in.read_exactly()) return malformed(pg::format_type(type, -1));
  if (!is_utf8(*text) || text->contains('\0')) return fail(bad_encoding());
  return text;
}

Result<Text> read_binary_array(Oid element, std::string_view bytes) {
  Reader in(bytes);
  const auto dimensions = in.number<uint32_t>();
  in.bytes(8);  // Skip the flag for NULLs, and the element's type.
  uint32_t count = 0;
  if (dimensions == 1) {
    count = in.number<uint32_t>();
    in.bytes(4);  // Skip the first index.
  }
  pg::Texts items;
  while (items.size() < count && !in.overrun()) {
    items.push_back(TRY(read_scalar(element, true, in.value())));
  }
  if (dimensions > 1 || !in.read_exactly()) return malformed("array of one dimension");
  return pg::array_text(items);
}

std::string list_text(const std::vector<Text>& items) {
  std::string text;
  for (const Text& item : items) {
    if (!text.empty()) text += ", ";
    if (!item) {
      text += "NULL";
      continue;
    }
    text += '"';
    for (const char c : *item) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
    text += '"';
  }
  return "[" + text + "]";
}

// A numeric is the narrowest decimal that holds all of `values` exactly, if there is one.
std::string duck_type(Oid type, std::span<const Text> values) {
  if (type == pg::kJson || type == pg::kJsonb) return "JSON";
  if (type == pg::kInt2)
    return "INTEGER";  // Otherwise $1 * 1000 would overflow, unlike in PostgreSQL.
  // Text is left to take the type of its place.
  const pg::Type own{type};
  if (type != pg::kNumeric)
    return own.category() == 'S' || own.category() == 'X' ? "" : own.duck_name();
  const char* const general = "DOUBLE";
  size_t whole = 1, scale = 0;
  for (const Text& value : values) {
    if (!value) continue;
    if (value->find_first_not_of("+-.0123456789") != std::string::npos) return general;
    const auto parts = split(*value, '.');
    whole = std::max<size_t>(whole, std::ranges::count_if(parts.front(), is_digit));
    if (parts.size() > 1) scale = std::max(scale, parts.back().size());
  }
  if (whole + scale > Type::kMaxPrecision) return general;
  return fmt::format("DECIMAL({},{})", whole + scale, scale);
}

}  // namespace

Result<pg::Argument> read_argument(Oid type, bool binary, std::optional<std::string_view> bytes) {
  const pg::KnownType* element = pg::element_of(type);
  if (binary && bytes && element != nullptr)
    return pg::Argument{type, TRY(read_binary_array(element->oid, *bytes))};
  if (binary && bytes && type != pg::kUnspecified && pg::type_with(type) == nullptr)
    return malformed(fmt::format("value of any known type (its type id is {})", type));
  return pg::Argument{type, TRY(read_scalar(type, binary, bytes))};
}

Result<query::Parameter> for_duckdb(const pg::Argument& argument) {
  const pg::KnownType* element = pg::element_of(argument.type);
  const Oid type = element != nullptr ? element->oid : argument.type;
  Result<pg::Texts> items =
      element == nullptr ? pg::Texts{argument.text} : pg::array_items(argument.text.value_or("{}"));
  if (!items) return malformed("array of one dimension");
  for (Text& item : *items) {
    if (!item || (type != pg::kBytea && type != pg::kInterval)) continue;
    const Result<std::string> spelled = pg::read_value(type, *item, "UTC");
    if (!spelled) return malformed(pg::format_type(type, -1));
    item = *spelled;
  }
  const std::string name = duck_type(type, *items);
  if (element == nullptr) return query::Parameter{items->front(), name};
  return query::Parameter{argument.text ? Text(list_text(*items)) : Text(),
                          (name.empty() ? "VARCHAR" : name) + "[]"};
}

}  // namespace varve::server::postgres
