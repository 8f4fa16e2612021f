// PostgreSQL's types, and which of them a column is sent as.
#pragma once

#include <span>
#include <string_view>

#include "base/time.h"
#include "duck/rows.h"
#include "server/postgres/messages.h"

namespace varve::server::postgres {

inline constexpr Oid kUnspecified = 0, kBool = 16, kBytea = 17, kName = 19, kInt8 = 20, kInt2 = 21,
                     kInt4 = 23, kText = 25, kOid = 26, kJson = 114, kFloat4 = 700, kFloat8 = 701,
                     kBpchar = 1042, kVarchar = 1043, kDate = 1082, kTime = 1083, kTimestamp = 1114,
                     kTimestampTz = 1184, kInterval = 1186, kTimeTz = 1266, kNumeric = 1700,
                     kUuid = 2950, kJsonb = 3802, kTextArray = 1009;

// Binary dates and timestamps count from 2000-01-01.
inline constexpr Day kEpochDay = 10'957;

// A binary numeric is digits in base 10,000, after a header that holds one of these signs.
inline constexpr size_t kNumericDigits = 4;
inline constexpr uint16_t kNumericPlus = 0, kNumericMinus = 0x4000;

struct PgType {
  Oid oid;
  Oid array;
  int size;  // It is -1 if the size varies.
  std::string_view name;
  std::string_view sql_name;
  std::string_view duck_name;  // It is empty for text, which is left to take the type of its place.
};

std::span<const PgType> all_types();

// These return null if there is no such type.
const PgType* type_with(Oid oid);
const PgType* element_of(Oid array);

struct ColumnType {
  Oid oid;
  int modifier = -1;  // It encodes a numeric's precision and scale.

  [[nodiscard]] int size() const;
  bool operator==(const ColumnType&) const = default;
};

// A list of plain values is an array, and anything else nested is json.
ColumnType column_type(const duck::Field& field);

}  // namespace varve::server::postgres
