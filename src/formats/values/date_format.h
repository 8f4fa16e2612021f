// Dates and times in the spelling that a table's `date_format` gives.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/values/dates.h"

namespace varve::formats {

// Parses by a strptime format, with %f for a fraction of a second. A time and a zone may follow a
// format that has none. The format may also count from 1970, as "epoch_ms" does.
std::optional<Moment> parse_moment_as(std::string_view text, const std::string& format);

bool is_date_format(std::string_view format);

// Tells whether the format has the day before the month. It returns nothing for a format that names
// neither, such as %s.
std::optional<bool> puts_day_first(std::string_view format);

}  // namespace varve::formats
