#include "base/type.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"

namespace varve {
namespace {

constexpr std::array<std::string_view, 8> kNames = {"text",    "bigint", "double",    "decimal",
                                                    "boolean", "date",   "timestamp", "json"};

}  // namespace

std::optional<Type> Type::parse(std::string_view text) {
  std::string name = ascii_lower(text);
  std::erase(name, ' ');
  for (size_t kind = 0; kind < kNames.size(); ++kind) {
    if (name == kNames[kind] && kind != Decimal) return Type{static_cast<Kind>(kind)};
  }
  constexpr std::string_view kOpening = "decimal(";
  if (!name.starts_with(kOpening) || !name.ends_with(')')) return {};
  name.pop_back();
  const auto numbers = split(std::string_view(name).substr(kOpening.size()), ',');
  const int64_t precision = parse_integer(numbers[0]).value_or(-1);
  const int64_t scale = numbers.size() == 1 ? 0 : parse_integer(numbers[1]).value_or(-1);
  if (numbers.size() > 2 || precision < 1 || precision > kMaxPrecision) return {};
  if (scale < 0 || scale > precision) return {};
  return Type{Decimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}

std::string Type::name() const {
  if (kind == Decimal) return fmt::format("decimal({},{})", precision, scale);
  return std::string(kNames[kind]);
}

}  // namespace varve
