// Types that hold every value of another, and moving a value between two such types.
#pragma once

#include <optional>
#include <string_view>

#include "base/row.h"

namespace varve {

// Tells whether `to` is another type that holds every value of `from`: a larger decimal for a
// decimal or a bigint, or a timestamp for a date.
bool widens(Type from, Type to);

// A cell (base/row.h) of a type of fixed width, which owns its bytes.
struct FixedCell {
  Int128 value = 0;
  size_t size = 0;

  [[nodiscard]] std::string_view bytes() const { return bytes_of(value).substr(0, size); }
};

// Returns the same value as a cell of `to`, or nothing if `to` cannot hold it exactly. One of the
// two types must widen the other.
std::optional<FixedCell> convert_exactly(std::string_view cell, Type from, Type to);

}  // namespace varve
