// Dates and times, as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace varve::formats {

// As written, before any change of zone.
struct Moment {
  Day day = 0;
  Duration time = 0;
  Duration utc_offset = 0;

  [[nodiscard]] Instant instant() const { return start_of(day) + time - utc_offset; }
  bool operator==(const Moment&) const = default;
};

// A date with a year of four digits, perhaps with a time and a zone. `day_first` decides only
// between 03/04/2021 and 04/03/2021, and a date that needs the other order is none.
std::optional<Moment> parse_moment(std::string_view text, bool day_first);

// By a strptime format, with %f for a fraction of a second. A time and a zone may follow a format
// that has none.
std::optional<Moment> parse_moment_as(std::string_view text, const std::string& format);

bool is_date_format(std::string_view format);
bool puts_day_first(std::string_view format);

}  // namespace varve::formats
