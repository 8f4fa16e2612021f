#include "server/postgres/values.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "pg/values/intervals.h"
#include "pg/values/numeric.h"
#include "pg/values/texts.h"
#include "server/postgres/binary.h"

namespace varve::server::postgres {
namespace {

using duck::Value;
using pg::Oid;

std::string scalar_text(const Value& value, Oid type, const pg::Zone& zone) {
  if (type == pg::kBool) return value.boolean() ? "t" : "f";
  if (type == pg::kFloat4 || type == pg::kFloat8)
    return pg::float_text(value.real(), type == pg::kFloat4);
  if (type == pg::kInterval) return pg::interval_text(value.interval());
  if (type == pg::kTimeTz && value.text().ends_with(":00"))
    return value.text().erase(value.text().size() - 3);
  // A time outside the years of a lake stays in UTC.
  constexpr Instant kFirst = -61'000'000'000 * kSecond, kLast = 253'000'000'000 * kSecond;
  if (type != pg::kTimestampTz || zone.name == "UTC" || value.integer() < kFirst ||
      value.integer() > kLast)
    return value.text();
  const Duration offset = zone.rules.offset_at(value.integer());
  return pg::local_text(value.integer() + offset) + pg::offset_text(offset);
}

void write_array(Writer& out, const Value& list, Oid element, const pg::Zone& zone) {
  const std::vector<Value> items = list.items();
  out.int32(!items.empty()).int32(std::ranges::any_of(items, &Value::is_null)).int32(element);
  if (!items.empty()) out.int32(items.size()).int32(1);
  for (const Value& item : items) write_value(out, item, element, true, zone);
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
    case pg::kBool:
      return out.byte(value.boolean() ? 1 : 0);
    case pg::kInt2:
      return out.int16(value.integer());
    case pg::kInt4:
    case pg::kOid:
      return out.int32(value.integer());
    case pg::kInt8:
    case pg::kTime:
      return out.int64(value.integer());
    case pg::kFloat4:
      return out.int32(std::bit_cast<int32_t>(static_cast<float>(value.real())));
    case pg::kFloat8:
      return out.int64(std::bit_cast<int64_t>(value.real()));
    case pg::kNumeric:
      write_numeric(out, value.text());
      return out;
    case pg::kBytea:
    case pg::kUuid:
      return out.bytes(value.bytes());
    case pg::kDate:
      return out.int32(since_epoch(value, kEpochDay));
    case pg::kTimestamp:
    case pg::kTimestampTz:
      return out.int64(since_epoch(value, start_of(kEpochDay)));
    case pg::kTimeTz:
      return write_zoned_time(out, value.integer());
    case pg::kInterval: {
      const duck::Interval interval = value.interval();
      return out.int64(interval.microseconds).int32(interval.days).int32(interval.months);
    }
    case pg::kJsonb:
      return out.byte(kJsonbVersion).bytes(value.text());
    default:
      return out.bytes(value.text());
  }
}

const pg::KnownType* list_element(const Value& value, Oid type) {
  return value.field().kind == duck::Kind::List ? pg::element_of(type) : nullptr;
}

}  // namespace

std::string value_text(const Value& value, Oid type, const pg::Zone& zone) {
  const pg::KnownType* element = list_element(value, type);
  if (element == nullptr) return scalar_text(value, type, zone);
  pg::Texts items;
  for (const Value& item : value.items())
    items.push_back(item.is_null() ? std::nullopt
                                   : std::optional(scalar_text(item, element->oid, zone)));
  return pg::array_text(items);
}

void write_value(Writer& out, const Value& value, Oid type, bool binary, const pg::Zone& zone) {
  if (value.is_null()) {
    out.int32(-1);
    return;
  }
  const auto sized = out.value();
  if (!binary) {
    out.bytes(value_text(value, type, zone));
  } else if (const pg::KnownType* element = list_element(value, type)) {
    write_array(out, value, element->oid, zone);
  } else {
    write_binary(out, value, type);
  }
}

}  // namespace varve::server::postgres
