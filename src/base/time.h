// Calendars and clocks, beyond what varve/time.h has.
#pragma once

#include <functional>
#include <limits>

#include "varve/time.h"

namespace varve {

inline constexpr Instant kBeginning = std::numeric_limits<Instant>::min();
// It is the end of a period that is open.
inline constexpr Instant kForever = std::numeric_limits<Instant>::max();

struct Date {
  int year;
  int month;
  int day;
};

// Returns nothing for a date that does not exist, or one outside the years 1 to 9999.
std::optional<Day> to_day(Date date);
Date to_date(Day day);

// Returns HH:MM:SS.ffffff. The hours may pass 23.
std::string format_time_of_day(Duration time);

// A clock is passed in wherever time is recorded, so that a replay or a test can set it.
using Clock = std::function<Instant()>;
Instant system_now();

// This clock is for measuring and waiting. It never steps back, and has no fixed origin.
Duration steady_now();
void sleep_for(Duration span);

}  // namespace varve
