#include "base/widening.h"

#include <array>
#include <limits>

#include "base/time.h"

namespace varve {
namespace {

constexpr int kBigintDigits = 19;

int whole_digits(Type number) {
  return number.kind == Type::Bigint ? kBigintDigits : number.precision - number.scale;
}

// Returns how many units of the wide type make one unit of the narrow type.
Int128 unit_ratio(Type narrow, Type wide) {
  return narrow.kind == Type::Date ? kDay : kPowersOfTen[wide.scale - narrow.scale];
}

bool fits(Int128 value, Type type) {
  using Limits = std::numeric_limits<int64_t>;
  if (type.kind != Type::Decimal) return value >= Limits::min() && value <= Limits::max();
  return value < kPowersOfTen[type.precision] && -value < kPowersOfTen[type.precision];
}

}  // namespace

bool widens(Type from, Type to) {
  if (from.kind == Type::Date) return to.kind == Type::Timestamp;
  const bool is_number = from.kind == Type::Bigint || from.kind == Type::Decimal;
  return is_number && to.kind == Type::Decimal && from != to && to.scale >= from.scale &&
         whole_digits(to) >= whole_digits(from);
}

std::optional<FixedCell> convert_exactly(std::string_view cell, Type from, Type to) {
  const Int128 value = integer_of(cell);
  if (widens(from, to)) return FixedCell{value * unit_ratio(from, to), to.width()};
  const Int128 ratio = unit_ratio(to, from);
  if (value % ratio != 0 || !fits(value / ratio, to)) return {};
  return FixedCell{value / ratio, to.width()};
}

}  // namespace varve
