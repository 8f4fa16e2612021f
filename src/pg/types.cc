#include "pg/types.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace varve::pg {
namespace {

using duck::Kind;

constexpr KnownType kTypes[] = {
    {kBool, 1000, 1, 'B', "bool", "boolean", "BOOLEAN"},
    {kBytea, 1001, -1, 'U', "bytea", "bytea", "BLOB"},
    {kChar, 1002, 1, 'S', "char", "\"char\"", "VARCHAR"},
    {kName, 1003, 64, 'S', "name", "name", "VARCHAR"},
    {kInt8, 1016, 8, 'N', "int8", "bigint", "BIGINT"},
    {kInt2, 1005, 2, 'N', "int2", "smallint", "SMALLINT"},
    {kInt2Vector, 1006, -1, 'A', "int2vector", "int2vector", "SMALLINT[]"},
    {kInt4, 1007, 4, 'N', "int4", "integer", "INTEGER"},
    {kRegproc, 1008, 4, 'S', "regproc", "regproc", "VARCHAR"},
    {kText, kTextArray, -1, 'S', "text", "text", "VARCHAR"},
    {kOid, 1028, 4, 'O', "oid", "oid", "BIGINT"},
    {kOidVector, 1013, -1, 'A', "oidvector", "oidvector", "BIGINT[]"},
    {kJson, 199, -1, 'U', "json", "json", "VARCHAR"},
    {kFloat4, 1021, 4, 'N', "float4", "real", "FLOAT"},
    {kFloat8, 1022, 8, 'N', "float8", "double precision", "DOUBLE"},
    {kBpchar, 1014, -1, 'S', "bpchar", "character", "VARCHAR"},
    {kVarchar, 1015, -1, 'S', "varchar", "character varying", "VARCHAR"},
    {kDate, 1182, 4, 'D', "date", "date", "DATE"},
    {kTime, 1183, 8, 'D', "time", "time without time zone", "TIME"},
    {kTimestamp, 1115, 8, 'D', "timestamp", "timestamp without time zone", "TIMESTAMP"},
    {kTimestampTz, 1185, 8, 'D', "timestamptz", "timestamp with time zone", "TIMESTAMPTZ"},
    {kInterval, 1187, 16, 'T', "interval", "interval", "INTERVAL"},
    {kTimeTz, 1270, 12, 'D', "timetz", "time with time zone", "TIMETZ"},
    {kNumeric, 1231, -1, 'N', "numeric", "numeric", "DECIMAL"},
    {kRegclass, 2210, 4, 'O', "regclass", "regclass", "BIGINT"},
    {kRegtype, 2211, 4, 'O', "regtype", "regtype", "BIGINT"},
    {kRecord, 2287, -1, 'P', "record", "record", "STRUCT"},
    {kUuid, 2951, 16, 'U', "uuid", "uuid", "UUID"},
    {kJsonb, 3807, -1, 'U', "jsonb", "jsonb", "VARCHAR"},
    {kRegnamespace, 4090, 4, 'O', "regnamespace", "regnamespace", "BIGINT"},
};

constexpr std::pair<std::string_view, Oid> kOtherNames[] = {
    {"int", kInt4}, {"decimal", kNumeric}, {"dec", kNumeric}, {"float", kFloat8}};

constexpr std::pair<Kind, Oid> kByKind[] = {
    {Kind::Boolean, kBool},      {Kind::Json, kJson},           {Kind::Blob, kBytea},
    {Kind::Uuid, kUuid},         {Kind::Date, kDate},           {Kind::Time, kTime},
    {Kind::TimeTz, kTimeTz},     {Kind::Timestamp, kTimestamp}, {Kind::TimestampTz, kTimestampTz},
    {Kind::Interval, kInterval}, {Kind::Struct, kJson},         {Kind::Map, kJson},
};

constexpr int kModifierBase = 4;

Type whole_type(int signed_width) {
  if (signed_width > 8) return {kNumeric, Type::kMostDigits, 0};
  return {signed_width <= 2 ? kInt2 : signed_width == 4 ? kInt4 : kInt8};
}

const KnownType* find_type(const auto& value, auto member) {
  const auto* found = std::ranges::find(kTypes, value, member);
  return found == std::end(kTypes) ? nullptr : found;
}

}  // namespace

std::span<const KnownType> all_types() { return kTypes; }
const KnownType* type_with(Oid oid) { return find_type(oid, &KnownType::oid); }
const KnownType* element_of(Oid array) { return find_type(array, &KnownType::array); }

const KnownType* type_named(std::string_view name) {
  for (const auto& [other, oid] : kOtherNames) {
    if (name == other) return type_with(oid);
  }
  const KnownType* type = find_type(name, &KnownType::name);
  return type != nullptr ? type : find_type(name, &KnownType::sql_name);
}

std::string format_type(int64_t oid, int64_t modifier) {
  if (oid == kUnspecified || oid == kUnknown) return oid == kUnknown ? "unknown" : "-";
  if (const KnownType* element = element_of(oid)) return format_type(element->oid, modifier) + "[]";
  const KnownType* type = type_with(oid);
  if (type == nullptr) return "???";
  const int64_t own = modifier - kModifierBase;
  if (own < 0 || (oid != kNumeric && oid != kVarchar)) return std::string(type->sql_name);
  return oid == kVarchar ? fmt::format("{}({})", type->sql_name, own)
                         : fmt::format("numeric({},{})", own >> 16, own & 0xFFFF);
}

char Type::category() const {
  if (const KnownType* type = type_with(oid)) return type->category;
  return element_of(oid) != nullptr ? 'A' : 'X';
}

Type Type::element() const {
  Type one = *this;
  const KnownType* known = element_of(oid);
  one.oid = known != nullptr ? known->oid : oid == kInt2Vector ? kInt2 : kOid;
  return one;
}

Type Type::array() const {
  Type many = *this;
  many.oid = is_array() ? kUnspecified : type_with(oid == kUnknown ? kText : oid)->array;
  return many;
}

int Type::size() const { return type_with(oid) != nullptr ? type_with(oid)->size : -1; }

int Type::modifier() const { return is_declared ? (precision << 16 | scale) + kModifierBase : -1; }

std::string Type::duck_name() const {
  if (element_of(oid) != nullptr) return element().duck_name() + "[]";
  // DuckDB writes no 0 before the point unless the type has room for it.
  if (oid == kNumeric)
    return fmt::format("DECIMAL({},{})", std::clamp(scale + 1, precision, kMostDigits), scale);
  if (oid != kRecord) return std::string(type_with(category() == 'X' ? kText : oid)->duck_name);
  std::vector<std::string> parts;
  for (size_t i = 0; members && i < members->size(); ++i)
    parts.push_back(fmt::format("f{} {}", i + 1, (*members)[i].type.duck_name()));
  return "STRUCT(" + join(parts) + ")";
}

Type type_of(const duck::Field& field) {
  switch (field.kind) {
    case Kind::Integer:
      return whole_type(field.width);
    case Kind::Unsigned:
      return whole_type(2 * field.width);
    case Kind::Bignum:
      return whole_type(16);
    case Kind::Real:
      return {field.width == 4 ? kFloat4 : kFloat8};
    case Kind::Decimal:
      return {kNumeric, field.precision, field.scale, true};
    case Kind::List: {
      const Kind item = field.children[0].kind;
      const bool is_nested = item == Kind::List || item == Kind::Struct || item == Kind::Map;
      return is_nested ? Type{kJson} : type_of(field.children[0]).array();
    }
    default:
      const auto* found = std::ranges::find(kByKind, field.kind, &std::pair<Kind, Oid>::first);
      return {found == std::end(kByKind) ? kText : found->second};
  }
}

}  // namespace varve::pg
