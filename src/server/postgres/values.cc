#include "server/postgres/values.h"

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace varve::server::postgres {
namespace {

using duck::Value;

std::string scalar_text(const Value& value, Oid type) {
  if (type == kBool) return value.boolean() ? "t" : "f";
  std::string text = value.text();
  if ((type == kFloat4 || type == kFloat8) && text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::string array_item(std::string text) {
  if (!text.empty() && text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos &&
      ascii_lower(text) != "null") {
    return text;
  }
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string array_text(const Value& list, Oid element) {
  std::vector<std::string> items;
  for (const Value& item : list.items()) {
    items.push_back(item.is_null() ? "NULL" : array_item(scalar_text(item, element)));
  }
  return "{" + join(items, ",") + "}";
}

void write_array(Writer& out, const Value& list, Oid element) {
  const std::vector<Value> items = list.items();
  out.int32(!items.empty()).int32(std::ranges::any_of(items, &Value::is_null)).int32(element);
  if (!items.empty()) out.int32(items.size()).int32(1);
  for (const Value& item : items) write_value(out, item, element, true);
}

void write_numeric(Writer& out, std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(text.size(), whole.size() + 1));
  const auto padding = [](std::string_view digits) {
    return std::string((kNumericDigits - digits.size() % kNumericDigits) % kNumericDigits, '0');
  };
  const std::string padded = padding(whole).append(whole).append(fraction) + padding(fraction);

  auto weight = static_cast<int>((whole.size() - 1) / kNumericDigits);
  std::vector<int64_t> groups;
  for (size_t at = 0; at < padded.size(); at += kNumericDigits) {
    const int64_t group = *parse_integer(std::string_view(padded).substr(at, kNumericDigits));
    if (group == 0 && groups.empty()) {
      --weight;
    } else {
      groups.push_back(group);
    }
  }
  while (!groups.empty() && groups.back() == 0) groups.pop_back();
  out.int16(groups.size()).int16(groups.empty() ? 0 : weight);
  out.int16(negative ? kNumericMinus : kNumericPlus).int16(fraction.size());
  for (const int64_t group : groups) out.int16(group);
}

template <class T>
T since_epoch(const Value& value, T epoch) {
  if (value.infinity() > 0) return std::numeric_limits<T>::max();
  const Int128 earliest = std::numeric_limits<T>::min();
  return static_cast<T>(value.infinity() < 0 ? earliest
                                             : std::max(earliest, value.wide_integer() - epoch));
}

// DuckDB packs the time of day above 24 bits that count down from the greatest offset.
Writer& write_zoned_time(Writer& out, uint64_t bits) {
  constexpr int kGreatestOffset = 16 * 60 * 60 - 1;
  return out.int64(bits >> 24).int32(static_cast<int>(bits & 0xFFFFFF) - kGreatestOffset);
}

Writer& write_binary(Writer& out, const Value& value, Oid type) {
  switch (type) {
    case kBool:
      return out.byte(value.boolean() ? 1 : 0);
    case kInt2:
      return out.int16(value.integer());
    case kInt4:
      return out.int32(value.integer());
    case kInt8:
    case kTime:
      return out.int64(value.integer());
    case kFloat4:
      return out.int32(std::bit_cast<int32_t>(static_cast<float>(value.real())));
    case kFloat8:
      return out.int64(std::bit_cast<int64_t>(value.real()));
    case kNumeric:
      write_numeric(out, value.text());
      return out;
    case kBytea:
    case kUuid:
      return out.bytes(value.bytes());
    case kDate:
      return out.int32(since_epoch(value, kEpochDay));
    case kTimestamp:
    case kTimestampTz:
      return out.int64(since_epoch(value, start_of(kEpochDay)));
    case kTimeTz:
      return write_zoned_time(out, value.integer());
    case kInterval: {
      const duck::Interval interval = value.interval();
      return out.int64(interval.microseconds).int32(interval.days).int32(interval.months);
    }
    default:
      return out.bytes(value.text());
  }
}

const PgType* list_element(const Value& value, Oid type) {
  return value.field().kind == duck::Kind::List ? element_of(type) : nullptr;
}

}  // namespace

std::string value_text(const Value& value, Oid type) {
  const PgType* element = list_element(value, type);
  return element != nullptr ? array_text(value, element->oid) : scalar_text(value, type);
}

void write_value(Writer& out, const Value& value, Oid type, bool binary) {
  if (value.is_null()) {
    out.int32(-1);
    return;
  }
  const auto sized = out.value();
  if (!binary) {
    out.bytes(value_text(value, type));
  } else if (const PgType* element = list_element(value, type)) {
    write_array(out, value, element->oid);
  } else {
    write_binary(out, value, type);
  }
}

}  // namespace varve::server::postgres
