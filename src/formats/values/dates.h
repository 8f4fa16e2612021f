// Dates and times, as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace varve::formats {

// A date and time as they were written, before any change of zone.
struct Moment {
  Day day = 0;
  Duration time = 0;
  Duration utc_offset = 0;
  bool has_zone = false;

  [[nodiscard]] Instant instant() const { return start_of(day) + time - utc_offset; }
  bool operator==(const Moment&) const = default;
};

// Parses a date with a year of four digits, perhaps with a time and a zone. `day_first` decides
// only between 03/04/2021 and 04/03/2021, and a date that needs the other order is rejected.
std::optional<Moment> parse_moment(std::string_view text, bool day_first);

// Adds to a date the time and the zone that follow it in `rest`. It returns nothing if `rest` holds
// anything else, or if the moment has a time already and `rest` has another.
std::optional<Moment> with_time_and_zone(Moment moment, std::string_view rest);

// Takes the digits at the start of `text` as a fraction of a second. It returns nothing if there
// are none. What is finer than a microsecond is cut.
std::optional<Duration> take_fraction(std::string_view& text);

// Text that is longer than this is never tried as a date.
inline constexpr size_t kLongestMoment = 100;

}  // namespace varve::formats
