// Time is always in UTC and the proleptic Gregorian calendar. The host's zone never matters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace varve {

using Instant = int64_t;   // Microseconds since 1970-01-01 00:00.
using Duration = int64_t;  // Microseconds.
using Day = int32_t;       // Days since 1970-01-01.

inline constexpr Duration kMillisecond = 1'000;
inline constexpr Duration kSecond = 1'000'000;
inline constexpr Duration kMinute = 60 * kSecond;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

constexpr Instant start_of(Day day) { return day * kDay; }
constexpr Day day_of(Instant time) {
  return static_cast<Day>(time / kDay - (time % kDay < 0 ? 1 : 0));
}

// Reads YYYY-MM-DD. Like the next two, it returns nothing for any other text.
std::optional<Day> parse_day(std::string_view text);

// Reads an ISO 8601 date, which means 00:00, or a timestamp with `T` or a space. It is in UTC
// unless it has an offset, and may be no finer than a microsecond.
std::optional<Instant> parse_instant(std::string_view text);

// Reads a whole number and a unit: ms, s, m, h, d, w, or y (365.25 days).
std::optional<Duration> parse_duration(std::string_view text);

std::string format_day(Day day);             // 2020-01-31
std::string format_instant(Instant time);    // 2020-01-31T09:30:00Z, with .ffffff when it has any
std::string format_moment(Instant time);     // The same, but midnight is written as its day.
std::string format_duration(Duration span);  // 250ms, 1.5s, 3m 20s, 2d 4h

}  // namespace varve
#pragma GCC visibility pop
