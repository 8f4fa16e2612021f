#include "base/time.h"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "base/text.h"

namespace varve {
namespace {

// Consumes text from the left; a call that does not match consumes nothing.
struct Cursor {
  std::string_view rest;

  bool skip(std::string_view any_of) {
    if (rest.empty() || !any_of.contains(rest.front())) return false;
    rest.remove_prefix(1);
    return true;
  }

  bool digits(size_t count, int& value) {
    if (rest.size() < count) return false;
    int parsed = 0;
    for (const char c : rest.substr(0, count)) {
      if (!is_digit(c)) return false;
      parsed = parsed * 10 + (c - '0');
    }
    rest.remove_prefix(count);
    value = parsed;
    return true;
  }
};

std::optional<Duration> time_of_day(Cursor& in) {
  int hour = 0, minute = 0, second = 0;
  if (!in.digits(2, hour) || !in.skip(":") || !in.digits(2, minute)) return {};
  Duration fraction = 0;
  if (in.skip(":")) {
    if (!in.digits(2, second)) return {};
    if (in.skip(".,")) {
      Duration unit = kSecond;
      for (int digit = 0; in.digits(1, digit);) {
        unit /= 10;
        if (unit == 0 && digit != 0) return {};
        fraction += digit * unit;
      }
      if (unit == kSecond) return {};
    }
  }
  if (hour > 23 || minute > 59 || second > 59) return {};
  return hour * kHour + minute * kMinute + second * kSecond + fraction;
}

std::optional<Duration> utc_offset(Cursor& in) {
  if (in.rest.empty() || in.skip("Zz")) return 0;
  const int sign = in.rest.front() == '-' ? -1 : 1;
  int hours = 0, minutes = 0;
  if (!in.skip("+-") || !in.digits(2, hours)) return {};
  const bool colon = in.skip(":");
  if ((!in.digits(2, minutes) && colon) || hours > 23 || minutes > 59) return {};
  return sign * (hours * kHour + minutes * kMinute);
}

template <class StdClock>
int64_t microseconds_of() {
  using std::chrono::microseconds;
  return std::chrono::duration_cast<microseconds>(StdClock::now().time_since_epoch()).count();
}

}  // namespace

std::optional<Day> to_day(Date date) {
  if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > 12) return {};
  if (date.day < 1 || date.day > 31) return {};
  const auto civil = std::chrono::year(date.year) / date.month / date.day;
  if (!civil.ok()) return {};
  return static_cast<Day>(std::chrono::sys_days(civil).time_since_epoch().count());
}

Date to_date(Day day) {
  const std::chrono::year_month_day civil{std::chrono::sys_days(std::chrono::days(day))};
  return {static_cast<int>(civil.year()), static_cast<int>(static_cast<unsigned>(civil.month())),
          static_cast<int>(static_cast<unsigned>(civil.day()))};
}

std::optional<Day> parse_day(std::string_view text) {
  Cursor in{text};
  Date date{};
  if (text.size() != 10 || !in.digits(4, date.year) || !in.skip("-") || !in.digits(2, date.month) ||
      !in.skip("-") || !in.digits(2, date.day)) {
    return {};
  }
  return to_day(date);
}

std::optional<Instant> parse_instant(std::string_view text) {
  const auto day = parse_day(text.substr(0, 10));
  if (!day) return {};
  Cursor in{text.substr(10)};
  if (in.rest.empty()) return start_of(*day);
  if (!in.skip("Tt ")) return {};
  const auto time = time_of_day(in);
  if (!time) return {};
  const auto offset = utc_offset(in);
  if (!offset || !in.rest.empty()) return {};
  return start_of(*day) + *time - *offset;
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::pair<std::string_view, Duration> kUnits[] = {
      {"ms", kMillisecond}, {"s", kSecond},  {"m", kMinute},        {"h", kHour},
      {"d", kDay},          {"w", 7 * kDay}, {"y", 1461 * kDay / 4}};
  for (const auto& [name, unit] : kUnits) {
    if (!text.ends_with(name)) continue;
    const auto count = parse_integer(text.substr(0, text.size() - name.size()));
    if (!count || *count < 0 || *count > kForever / 4 / unit) return {};
    return *count * unit;
  }
  return {};
}

std::string format_day(Day day) {
  const Date date = to_date(day);
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::string format_time_of_day(Duration time) {
  return fmt::format("{:02}:{:02}:{:02}.{:06}", time / kHour, time / kMinute % 60,
                     time / kSecond % 60, time % kSecond);
}

std::string format_instant(Instant time) {
  std::string clock = format_time_of_day(time - start_of(day_of(time)));
  if (time % kSecond == 0) clock.erase(clock.find('.'));
  return fmt::format("{}T{}Z", format_day(day_of(time)), clock);
}

std::string format_moment(Instant time) {
  return time % kDay == 0 ? format_day(day_of(time)) : format_instant(time);
}

std::string format_duration(Duration span) {
  const auto two = [span](Duration large, char large_name, Duration small, char small_name) {
    const Duration rest = span % large / small;
    return fmt::format("{}{}", span / large, large_name) +
           (rest != 0 ? fmt::format(" {}{}", rest, small_name) : "");
  };
  if (span < kSecond) return fmt::format("{}ms", span / kMillisecond);
  if (span < kMinute) return fmt::format("{:.1f}s", static_cast<double>(span) / kSecond);
  if (span < kHour) return two(kMinute, 'm', kSecond, 's');
  return span < kDay ? two(kHour, 'h', kMinute, 'm') : two(kDay, 'd', kHour, 'h');
}

Instant system_now() { return microseconds_of<std::chrono::system_clock>(); }
Duration steady_now() { return microseconds_of<std::chrono::steady_clock>(); }
void sleep_for(Duration span) { std::this_thread::sleep_for(std::chrono::microseconds(span)); }

}  // namespace varve
