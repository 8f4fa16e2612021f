// The value of one CSV field.
#pragma once

#include <optional>
#include <string_view>

namespace varve::formats {

// Returns the value of a field that starts with a quote or a space. If its value must be rewritten,
// that is done at `scratch`, which needs room for the field and is moved past the value.
//
// A quoted word with more text after it ("Big" Joe) is text with bare quotes. It returns nothing if
// the quotes cannot be told from a broken quoted field.
std::optional<std::string_view> unquote(std::string_view field, char delimiter, char*& scratch);

}  // namespace varve::formats
