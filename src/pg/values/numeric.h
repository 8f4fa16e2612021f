// PostgreSQL's numeric, in which each value has a scale of its own. Values come and go as text.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace varve::pg {

struct Numeric {
  enum Rounding : int64_t { Nearest, TowardZero, Up, Down };

  bool is_negative = false;
  std::string digits;  // The first is not 0, so zero has none.
  int scale = 0;       // It counts the digits after the point.

  // Takes an exponent, but neither NaN nor an infinity.
  static Result<Numeric> parse(std::string_view text);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] int whole_digits() const { return static_cast<int>(digits.size()) - scale; }

  // With `places` below 0, it rounds to tens, hundreds and so on.
  [[nodiscard]] Numeric rounded(int places, Rounding rounding = Nearest) const;

  // Drops the zeros that end the fraction.
  [[nodiscard]] Numeric trimmed() const;
};

// `operation` is one of + - * / %, or ^ for a power.
Result<std::string> calculate(std::string_view left, std::string_view operation,
                              std::string_view right);

// `name` is sqrt, exp, ln or log. The result has about 16 digits, as PostgreSQL's does.
Result<std::string> apply_function(std::string_view name, std::string_view argument);

Result<std::string> round_numeric(std::string_view text, int64_t places, int64_t rounding);

// Keeps as many digits as PostgreSQL does: 15 of a double, or 6 of a real.
Result<std::string> float_as_numeric(double value, int64_t digits);

// Returns the shortest text that reads back as the same double, or the same real.
std::string float_text(double value, bool is_real);

}  // namespace varve::pg
