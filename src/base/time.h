// Time, always in UTC and the proleptic Gregorian calendar. The host's zone never matters.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace varve {

using Instant = int64_t;   // Microseconds since 1970-01-01 00:00.
using Duration = int64_t;  // Microseconds.
using Day = int32_t;       // Days since 1970-01-01.

inline constexpr Duration kMillisecond = 1'000;
inline constexpr Duration kSecond = 1'000'000;
inline constexpr Duration kMinute = 60 * kSecond;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

inline constexpr Instant kBeginning = std::numeric_limits<Instant>::min();
inline constexpr Instant kForever = std::numeric_limits<Instant>::max();  // An open end.

struct Date {
  int year;
  int month;
  int day;
};

// Nothing for a date that does not exist, or one outside the years 1 to 9999.
std::optional<Day> to_day(Date date);
Date to_date(Day day);

constexpr Instant start_of(Day day) { return day * kDay; }
constexpr Day day_of(Instant time) {
  return static_cast<Day>(time / kDay - (time % kDay < 0 ? 1 : 0));
}

// YYYY-MM-DD.
std::optional<Day> parse_day(std::string_view text);

// An ISO 8601 date (00:00) or timestamp, with `T` or a space, and UTC unless it has an offset.
// Nothing if it is finer than a microsecond.
std::optional<Instant> parse_instant(std::string_view text);

// A whole number and a unit: ms, s, m, h, d, w, or y (365.25 days).
std::optional<Duration> parse_duration(std::string_view text);

std::string format_day(Day day);             // 2020-01-31
std::string format_instant(Instant time);    // 2020-01-31T09:30:00Z, with .ffffff when it has any
std::string format_moment(Instant time);     // For people: as a day when it is midnight.
std::string format_duration(Duration span);  // For people: 250ms, 1.5s, 3m 20s, 2d 4h

// Passed in wherever time is recorded, so that a replay or a test can set it.
using Clock = std::function<Instant()>;
Instant system_now();

// For measuring and waiting: never steps back, and has no fixed origin.
Duration steady_now();
void sleep_for(Duration span);

}  // namespace varve
