#include "server/postgres/types.h"

#include <algorithm>

namespace varve::server::postgres {
namespace {

using duck::Kind;

constexpr PgType kTypes[] = {
    {kBool, 1000, 1, "bool", "boolean", "BOOLEAN"},
    {kBytea, 1001, -1, "bytea", "bytea", "BLOB"},
    {kName, 1003, 64, "name", "name", ""},
    {kInt8, 1016, 8, "int8", "bigint", "BIGINT"},
    {kInt2, 1005, 2, "int2", "smallint",
     "INTEGER"},  // Otherwise $1 * 1000 would overflow, unlike in PostgreSQL.
    {kInt4, 1007, 4, "int4", "integer", "INTEGER"},
    {kText, kTextArray, -1, "text", "text", ""},
    {kOid, 1028, 4, "oid", "oid", "BIGINT"},
    {kJson, 199, -1, "json", "json", "JSON"},
    {kFloat4, 1021, 4, "float4", "real", "FLOAT"},
    {kFloat8, 1022, 8, "float8", "double precision", "DOUBLE"},
    {kBpchar, 1014, -1, "bpchar", "character", ""},
    {kVarchar, 1015, -1, "varchar", "character varying", ""},
    {kDate, 1182, 4, "date", "date", "DATE"},
    {kTime, 1183, 8, "time", "time without time zone", "TIME"},
    {kTimestamp, 1115, 8, "timestamp", "timestamp without time zone", "TIMESTAMP"},
    {kTimestampTz, 1185, 8, "timestamptz", "timestamp with time zone", "TIMESTAMPTZ"},
    {kInterval, 1187, 16, "interval", "interval", "INTERVAL"},
    {kTimeTz, 1270, 12, "timetz", "time with time zone", "TIMETZ"},
    {kNumeric, 1231, -1, "numeric", "numeric", "DOUBLE"},
    {kUuid, 2951, 16, "uuid", "uuid", "UUID"},
    {kJsonb, 3807, -1, "jsonb", "jsonb", "JSON"},
};

constexpr std::pair<Kind, Oid> kByKind[] = {
    {Kind::Boolean, kBool},      {Kind::Json, kJson},           {Kind::Blob, kBytea},
    {Kind::Uuid, kUuid},         {Kind::Date, kDate},           {Kind::Time, kTime},
    {Kind::TimeTz, kTimeTz},     {Kind::Timestamp, kTimestamp}, {Kind::TimestampTz, kTimestampTz},
    {Kind::Interval, kInterval}, {Kind::Struct, kJson},         {Kind::Map, kJson},
    {Kind::Bignum, kNumeric},
};

Oid integer_type(int signed_width) {
  if (signed_width <= 2) return kInt2;
  if (signed_width == 4) return kInt4;
  return signed_width == 8 ? kInt8 : kNumeric;
}

ColumnType list_type(const duck::Field& item) {
  if (item.kind == Kind::List || item.kind == Kind::Struct || item.kind == Kind::Map)
    return {kJson};
  const ColumnType element = column_type(item);
  return {type_with(element.oid)->array, element.modifier};
}

const PgType* find_type(Oid oid, Oid PgType::* member) {
  const auto* found = std::ranges::find(kTypes, oid, member);
  return found == std::end(kTypes) ? nullptr : found;
}

}  // namespace

std::span<const PgType> all_types() { return kTypes; }
const PgType* type_with(Oid oid) { return find_type(oid, &PgType::oid); }
const PgType* element_of(Oid array) { return find_type(array, &PgType::array); }

int ColumnType::size() const {
  const PgType* type = type_with(oid);
  return type != nullptr ? type->size : -1;
}

ColumnType column_type(const duck::Field& field) {
  switch (field.kind) {
    case Kind::Integer:
      return {integer_type(field.width)};
    case Kind::Unsigned:
      return {integer_type(2 * field.width)};
    case Kind::Real:
      return {field.width == 4 ? kFloat4 : kFloat8};
    case Kind::Decimal:
      return {kNumeric, (field.precision << 16 | field.scale) + 4};
    case Kind::List:
      return list_type(field.children[0]);
    default:
      const auto* found = std::ranges::find(kByKind, field.kind, &std::pair<Kind, Oid>::first);
      return {found == std::end(kByKind) ? kText : found->second};
  }
}

}  // namespace varve::server::postgres
