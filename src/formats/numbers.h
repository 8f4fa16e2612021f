// Numbers, as programs and as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/row.h"
#include "formats/evidence.h"

namespace varve::formats {

// The plain spelling is [sign]digits[.digits][e[sign]digits].

// The number times 10^scale. Nothing unless that is whole and has at most `precision` digits.
std::optional<Int128> parse_scaled(std::string_view plain, int precision, int scale);

// As a cell holds it. Also takes NaN and Infinity. Nothing if it is too large.
std::optional<double> parse_double(std::string_view plain);

// Writes a number in the plain spelling, given its decimal mark. It may have thousands marks, and
// its minus sign after it or as parentheses. False if it is no number under that mark.
bool respell_number(std::string_view text, char decimal_mark, std::string& plain);

// JSON has no leading zeros, and a digit on each side of a point. Takes what respell_number wrote.
void make_json_number(std::string& plain);

}  // namespace varve::formats
