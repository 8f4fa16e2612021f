#include "server/postgres/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {
namespace {

// An empty one means NULL or, if it comes from a reader, a malformed value.
using Text = std::optional<std::string>;

std::unexpected<Error> malformed(std::string_view type) {
  return fail(usage_error("bad-parameter", fmt::format("a parameter is not a valid {}", type),
                          "send it as text, and cast it in the query"));
}

std::string hex(std::string_view bytes, std::string_view before_each) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{}{:02x}", before_each, static_cast<uint8_t>(c));
  return text;
}

Text blob_from_text(std::string_view text) {
  if (!text.starts_with("\\x") || text.size() % 2 != 0) return std::nullopt;
  std::string blob;
  for (size_t at = 2; at < text.size(); at += 2) blob.append("\\x").append(text.substr(at, 2));
  return blob;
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
Text moment_from_binary(T count, Duration unit) {
  if (count == std::numeric_limits<T>::max()) return "infinity";
  if (count == std::numeric_limits<T>::min()) return "-infinity";
  const Int128 time = Int128{count} * unit + start_of(kEpochDay);
  if (time < start_of(*to_day({1, 1, 1})) || time >= start_of(*to_day({9999, 12, 31}) + 1)) {
    return std::nullopt;
  }
  return format_moment(static_cast<Instant>(time));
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
    case kBool:
      return in.number<char>() != 0 ? "true" : "false";
    case kInt2:
      return fmt::to_string(in.number<int16_t>());
    case kInt4:
      return fmt::to_string(in.number<int32_t>());
    case kOid:
      return fmt::to_string(in.number<uint32_t>());
    case kInt8:
      return fmt::to_string(in.number<int64_t>());
    case kFloat4:
      return fmt::to_string(std::bit_cast<float>(in.number<int32_t>()));
    case kFloat8:
      return fmt::to_string(std::bit_cast<double>(in.number<int64_t>()));
    case kNumeric:
      return numeric_from_binary(in);
    case kBytea:
      return hex(in.rest(), "\\x");
    case kUuid:
      return hex(in.bytes(16), "");
    case kDate:
      return moment_from_binary(in.number<int32_t>(), kDay);
    case kTimestamp:
    case kTimestampTz:
      return moment_from_binary(in.number<int64_t>(), 1);
    case kTime:
      return time_from_binary(in.number<int64_t>());
    case kTimeTz:
      return zoned_time_from_binary(in);
    case kInterval:
      return interval_from_binary(in);
    case kJsonb:
      return in.number<char>() == 1 ? Text(in.rest()) : std::nullopt;
    default:
      return std::string(in.rest());
  }
}

Text from_text(Oid type, std::string_view text) {
  if (type == kBytea) return blob_from_text(text);
  std::string spelled(text);
  // DuckDB takes neither "1 day +2 seconds" nor "1 day, 0:00:02".
  if (type == kInterval) std::erase_if(spelled, [](char c) { return c == '+' || c == ','; });
  return spelled;
}

Result<Text> read_scalar(const PgType& type, bool binary, std::optional<std::string_view> bytes) {
  if (!bytes) return Text();
  Reader in(*bytes);
  Text text = binary ? from_binary(type.oid, in) : from_text(type.oid, in.rest());
  if (!text || !in.read_exactly()) return malformed(type.name);
  if (!is_utf8(*text) || text->contains('\0')) return fail(bad_encoding());
  return text;
}

Result<std::vector<Text>> read_binary_array(const PgType& element, std::string_view bytes) {
  Reader in(bytes);
  const auto dimensions = in.number<uint32_t>();
  in.bytes(8);  // Skip the flag for NULLs, and the element's type.
  uint32_t count = 0;
  if (dimensions == 1) {
    count = in.number<uint32_t>();
    in.bytes(4);  // Skip the first index.
  }
  std::vector<Text> items;
  while (items.size() < count && !in.overrun()) {
    items.push_back(TRY(read_scalar(element, true, in.value())));
  }
  if (dimensions > 1 || !in.read_exactly()) return malformed("array of one dimension");
  return items;
}

Result<std::vector<Text>> read_text_array(const PgType& element, std::string_view text) {
  if (!text.starts_with('{') || !text.ends_with('}')) return malformed("array");
  std::vector<Text> items;
  if (text == "{}") return items;
  std::string item;
  bool inside = false, quoted = false;
  for (size_t i = 1; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && i + 2 < text.size()) {
      item += text[++i];
    } else if (c == '"') {
      if (!quoted) item.clear();
      inside = !inside;
      quoted = true;
    } else if (!inside && (c == ',' || i + 1 == text.size())) {
      const std::string_view spelled = quoted ? item : trim(item);
      const bool is_null = !quoted && ascii_lower(spelled) == "null";
      items.push_back(is_null ? Text() : TRY(read_scalar(element, false, spelled)));
      item.clear();
      quoted = false;
    } else if (!inside && (c == '{' || c == '}')) {
      return malformed("array of one dimension");
    } else if (inside || !quoted) {
      item += c;
    }
  }
  if (inside) return malformed("array");
  return items;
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
std::string duck_type(const PgType& type, std::span<const Text> values) {
  std::string general(type.duck_name);
  if (type.oid != kNumeric) return general;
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

Result<query::Parameter> read_array(const PgType& element, bool binary,
                                    std::optional<std::string_view> bytes) {
  std::vector<Text> items;
  if (bytes) items = TRY((binary ? read_binary_array : read_text_array)(element, *bytes));
  const std::string type = duck_type(element, items);
  return query::Parameter{bytes ? Text(list_text(items)) : Text(),
                          (type.empty() ? "VARCHAR" : type) + "[]"};
}

}  // namespace

Result<query::Parameter> read_parameter(Oid type, bool binary,
                                        std::optional<std::string_view> bytes) {
  if (const PgType* element = element_of(type)) return read_array(*element, binary, bytes);
  const PgType* known = type_with(type);
  if (known == nullptr && binary && bytes && type != kUnspecified) {
    return malformed(fmt::format("value of any known type (its type id is {})", type));
  }
  const PgType& read_as = known != nullptr ? *known : *type_with(kText);
  const Text text = TRY(read_scalar(read_as, binary, bytes));
  return query::Parameter{text, duck_type(read_as, {&text, 1})};
}

}  // namespace varve::server::postgres
