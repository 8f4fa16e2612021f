// Finding a record's start in the middle of a text, without reading what comes before.
#pragma once

#include <optional>
#include <string_view>

#include "formats/text/scanner.h"

namespace varve::formats {

// Returns the offset just past a line end of `text` that seems to be outside quotes, or nothing if
// it has none. It is a guess: a scan that comes from a sure start must end there outside quotes.
std::optional<size_t> guess_record_start(std::string_view text, Syntax syntax);

}  // namespace varve::formats
