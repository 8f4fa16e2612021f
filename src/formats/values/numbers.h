// Numbers, as programs and as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/row.h"
#include "formats/values/evidence.h"

namespace varve::formats {

// The plain spelling is [sign]digits[.digits][e[sign]digits].

// Returns the number times 10^scale, or nothing unless that is whole and has at most `precision`
// digits.
std::optional<Int128> parse_scaled(std::string_view plain, int precision, int scale);

// Returns the number as a cell holds it, or nothing if it is too large. It also accepts NaN and
// Infinity.
std::optional<double> parse_double(std::string_view plain);

// Writes a number in the plain spelling, given its decimal mark. It may have thousands marks, and
// its minus sign after it or as parentheses. It returns false if it is no number under that mark.
bool respell_number(std::string_view text, char decimal_mark, std::string& plain);

// Returns the text without the unit that stands before or after its digits, as in -$5, ($5) and
// 5 %. It is kept in `room` if it had the unit.
std::string_view without_unit(std::string_view text, std::string_view unit, std::string& room);

// Returns the sign that a number such as -$5 or "5 EUR" has beside its digits. It is empty if the
// text has none, or is no number without it.
std::string_view unit_of(std::string_view text);

// Rewrites the output of respell_number as a JSON number, which has no leading zeros and has a
// digit on each side of a point.
void make_json_number(std::string& plain);

}  // namespace varve::formats
