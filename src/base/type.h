// The types that a column can be declared with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace varve {

struct Type {
  enum Kind : uint8_t { Text, Bigint, Double, Decimal, Boolean, Date, Timestamp, Json };

  static constexpr int kMaxPrecision = 38;
  static constexpr int kMaxNarrowPrecision = 18;  // Up to this many digits fit in 64 bits.

  Kind kind = Text;
  uint8_t precision = 0;  // Only a decimal has a precision and a scale.
  uint8_t scale = 0;

  // These read and write a type as varve.toml spells it, such as "decimal(12,4)".
  static std::optional<Type> parse(std::string_view text);
  [[nodiscard]] std::string name() const;

  [[nodiscard]] constexpr bool is_number() const {
    return kind == Bigint || kind == Double || kind == Decimal;
  }
  [[nodiscard]] constexpr bool is_moment() const { return kind == Date || kind == Timestamp; }

  // Returns how many bytes a value's cell takes (see row.h), or 0 for text and JSON, which vary.
  [[nodiscard]] constexpr size_t width() const {
    if (kind == Text || kind == Json) return 0;
    if (kind == Boolean) return 1;
    if (kind == Date) return 4;
    return precision > kMaxNarrowPrecision ? 16 : 8;
  }

  bool operator==(const Type&) const = default;
};

}  // namespace varve
