// PostgreSQL's types, and how DuckDB holds each.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "duck/rows.h"

namespace varve::pg {

using Oid = uint32_t;

inline constexpr Oid kUnspecified = 0, kBool = 16, kBytea = 17, kChar = 18, kName = 19, kInt8 = 20,
                     kInt2 = 21, kInt2Vector = 22, kInt4 = 23, kRegproc = 24, kText = 25, kOid = 26,
                     kOidVector = 30, kJson = 114, kFloat4 = 700, kFloat8 = 701, kUnknown = 705,
                     kTextArray = 1009, kBpchar = 1042, kVarchar = 1043, kDate = 1082, kTime = 1083,
                     kTimestamp = 1114, kTimestampTz = 1184, kInterval = 1186, kTimeTz = 1266,
                     kNumeric = 1700, kRegclass = 2205, kRegtype = 2206, kRecord = 2249,
                     kUuid = 2950, kJsonb = 3802, kRegnamespace = 4089;

struct KnownType {
  Oid oid;
  Oid array;
  int size;       // It is -1 if the size varies.
  char category;  // It is as pg_type has it: N for numbers, S for strings, D for dates and so on.
  std::string_view name;
  std::string_view sql_name;
  std::string_view duck_name;
};

std::span<const KnownType> all_types();

// These return null if there is no such type.
const KnownType* type_with(Oid oid);
const KnownType* element_of(Oid array);
const KnownType* type_named(std::string_view name);

// Returns a type as SQL spells it, such as numeric(12,2)[]. A modifier of -1 means none.
std::string format_type(int64_t oid, int64_t modifier);

struct Member;

struct Type {
  static constexpr int kMostDigits = 38;

  Oid oid = kUnknown;
  // DuckDB holds a numeric, or each of an array's, as this decimal. The default is for one whose
  // digits differ from row to row.
  int precision = kMostDigits;
  int scale = 20;
  bool is_declared = false;  // Those two are a column's or a cast's own, so clients are told them.
  std::shared_ptr<const std::vector<Member>>
      members;  // They are a record's, or each of an array's.

  [[nodiscard]] char category() const;  // It is A for an array, and X for an unknown.
  [[nodiscard]] bool is_array() const { return category() == 'A'; }
  [[nodiscard]] bool is_whole() const { return oid == kInt2 || oid == kInt4 || oid == kInt8; }
  [[nodiscard]] bool is_float() const { return oid == kFloat4 || oid == kFloat8; }
  [[nodiscard]] bool is_json() const { return oid == kJson || oid == kJsonb; }

  [[nodiscard]] Type element() const;
  [[nodiscard]] Type array() const;  // Its oid is kUnspecified if there is no such type.

  [[nodiscard]] int size() const;  // It is -1 if the size varies.
  [[nodiscard]] int modifier() const;
  [[nodiscard]] std::string name() const { return format_type(oid, -1); }
  [[nodiscard]] std::string duck_name() const;
};

struct Member {
  std::string name;
  Type type;
};

// Returns the type that a column of DuckDB's is sent as. A list of plain values is an array, and
// anything else nested is json.
Type type_of(const duck::Field& field);

}  // namespace varve::pg
