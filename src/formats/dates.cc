#include "formats/dates.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <span>

#include "base/text.h"
#include "formats/spaces.h"

namespace varve::formats {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// Consumes lower-case text from the left; a call that does not match consumes nothing.
struct Reader {
  std::string_view rest;

  bool take(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  void skip(std::string_view any_of) {
    rest.remove_prefix(std::min(rest.find_first_not_of(any_of), rest.size()));
  }

  [[nodiscard]] size_t digits_ahead() const {
    return std::ranges::find_if_not(rest, is_digit) - rest.begin();
  }

  bool number(size_t least, size_t most, int& value) {
    const size_t count = std::min(digits_ahead(), most);
    if (count < least) return false;
    value = 0;
    for (const char digit : rest.substr(0, count)) value = value * 10 + (digit - '0');
    rest.remove_prefix(count);
    return true;
  }

  // One of `names`, or three or more of its first letters. Counts from 1.
  bool name(std::span<const std::string_view> names, int& value) {
    const std::string_view word =
        rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    const auto found =
        std::ranges::find_if(names, [word](auto name) { return name.starts_with(word); });
    if (word.size() < 3 || found == names.end()) return false;
    value = static_cast<int>(found - names.begin()) + 1;
    return take(word);
  }

  bool day_of_month(int& day) {
    if (digits_ahead() > 2 || !number(1, 2, day)) return false;
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      if (take(ordinal)) break;
    }
    return true;
  }

  bool gap() {
    skip(" ,./-");
    return true;
  }

  bool year(int& value) { return digits_ahead() == 4 && number(4, 4, value); }

  // Nothing if it is finer than a microsecond.
  std::optional<Duration> fraction() {
    Duration value = 0, unit = kSecond;
    for (int digit = 0; number(1, 1, digit); value += digit * unit) {
      unit /= 10;
      if (unit == 0 && digit != 0) return {};
    }
    return unit == kSecond ? std::nullopt : std::optional(value);
  }
};

std::optional<Day> read_date(Reader& in, bool day_first) {
  int weekday = 0;
  if (in.name(kWeekdays, weekday)) in.gap();
  Date date{};
  bool read = false;
  if (const size_t digits = in.digits_ahead(); digits == 8 || digits == 14) {
    read = in.number(4, 4, date.year) && in.number(2, 2, date.month) && in.number(2, 2, date.day);
  } else if (in.year(date.year)) {
    read = in.gap() && (in.number(1, 2, date.month) || in.name(kMonths, date.month)) &&
           in.digits_ahead() == 0 && in.gap() && in.day_of_month(date.day);
  } else if (in.name(kMonths, date.month)) {
    read = in.gap() && in.day_of_month(date.day) && in.gap() && in.year(date.year);
  } else if (in.day_of_month(date.day) && in.gap()) {
    const bool named = in.name(kMonths, date.month);
    read = (named || in.day_of_month(date.month)) && in.gap() && in.year(date.year);
    if (!named && !day_first) std::swap(date.day, date.month);
  }
  return read ? to_day(date) : std::nullopt;
}

std::optional<Duration> read_time(Reader& in) {
  int hour = 0, minute = 0, second = 0;
  bool has_minutes = true;
  if (in.digits_ahead() == 6) {
    in.number(2, 2, hour);
    in.number(2, 2, minute);
    in.number(2, 2, second);
  } else {
    if (!in.number(1, 2, hour)) return {};
    has_minutes = in.take(":");
    if (has_minutes && (!in.number(2, 2, minute) || (in.take(":") && !in.number(2, 2, second))))
      return {};
  }
  const bool has_fraction = has_minutes && (in.take(".") || in.take(","));
  const auto fraction = has_fraction ? in.fraction() : 0;
  in.skip(" ");
  const bool pm = in.take("pm") || in.take("p.m.");
  if (pm || in.take("am") || in.take("a.m.")) {
    if (hour > 12) return {};
    hour = hour % 12 + (pm ? 12 : 0);
  } else if (!has_minutes) {
    return {};
  }
  if (!fraction || hour > 23 || minute > 59 || second > 59) return {};
  return hour * kHour + minute * kMinute + second * kSecond + *fraction;
}

// The rest of the text. Of the zones' names only UTC's are taken: the others are not unique.
std::optional<Duration> read_zone(Reader& in) {
  in.skip(" ");
  if (!in.take("z") && !in.take("utc")) in.take("gmt");
  if (in.rest.empty()) return 0;
  const bool west = in.take("-");
  int hours = 0, minutes = 0;
  if ((!west && !in.take("+")) || in.digits_ahead() == 3 || !in.number(1, 2, hours)) return {};
  if ((in.take(":") || !in.rest.empty()) && !in.number(2, 2, minutes)) return {};
  if (!in.rest.empty() || hours > 23 || minutes > 59) return {};
  return (west ? -1 : 1) * (hours * kHour + minutes * kMinute);
}

// Adds what follows a date.
std::optional<Moment> with_time_and_zone(Moment moment, Reader in) {
  if (in.rest.empty()) return moment;
  in.skip(" ,");
  if (!in.take("t")) in.take("at ");
  if (in.digits_ahead() != 0) {
    const auto time = read_time(in);
    if (!time || moment.time != 0) return {};
    moment.time = *time;
  }
  const auto offset = read_zone(in);
  if (!offset) return {};
  moment.utc_offset += *offset;
  return moment;
}

std::string simplified(std::string_view text) {
  std::string simple = ascii_lower(text);
  for (const std::string_view space : kWideSpaces) {
    for (size_t at = 0; (at = simple.find(space, at)) != simple.npos;)
      simple.replace(at, space.size(), " ");
  }
  return simple;
}

constexpr size_t kLongestMoment = 100;

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, bool day_first) {
  if (text.size() > kLongestMoment) return {};
  const std::string simple = simplified(text);
  Reader in{simple};
  const auto day = read_date(in, day_first);
  return day ? with_time_and_zone({*day}, in) : std::nullopt;
}

std::optional<Moment> parse_moment_as(std::string_view text, const std::string& format) {
  if (text.size() > kLongestMoment) return {};
  if (format == "%s") {  // strptime would go through the host's zone.
    const auto seconds = parse_integer(text);
    constexpr int64_t kYear10000 = 253'402'300'800;
    if (!seconds || *seconds >= kYear10000 || *seconds < -kYear10000 / 5) return {};
    const Day day = day_of(*seconds * kSecond);
    return Moment{day, *seconds * kSecond - start_of(day)};
  }

  const std::string terminated(text);
  std::tm parts{.tm_mday = 1};
  const size_t split = format.find("%f");
  const char* rest = strptime(terminated.c_str(), format.substr(0, split).c_str(), &parts);
  std::optional<Duration> fraction = 0;
  if (rest != nullptr && split != format.npos) {
    Reader in{rest};
    fraction = in.fraction();
    rest = strptime(in.rest.data(), format.c_str() + split + 2, &parts);
  }
  // strptime takes 21 for the year 21, and stops in the middle of a number that is too long.
  const int year = parts.tm_year + 1900;
  if (rest == nullptr || is_digit(*rest) || !fraction || parts.tm_sec > 59) return {};
  const auto day = to_day({year, parts.tm_mon + 1, parts.tm_mday});
  if (!day || (year < 1000 && !text.contains(std::to_string(10'000 + year).substr(1)))) return {};
  const Duration time = parts.tm_hour * kHour + parts.tm_min * kMinute + parts.tm_sec * kSecond;
  return with_time_and_zone({*day, time + *fraction, parts.tm_gmtoff * kSecond},
                            {simplified(text.substr(rest - terminated.c_str()))});
}

bool is_date_format(std::string_view format) {
  if (format == "%s") return true;
  bool has_year = false;
  for (size_t at = 0; (at = format.find('%', at)) != format.npos; ++at) {
    at = format.find_first_not_of("-_", at + 1);
    if (at == format.npos || !std::string_view("aAbBdDefFhHIjmMpRSTyYz%").contains(format[at]))
      return false;
    has_year = has_year || std::string_view("DFyY").contains(format[at]);
  }
  return has_year;
}

bool puts_day_first(std::string_view format) {
  return format.find_first_of("de") < format.find_first_of("mbBDF");
}

}  // namespace varve::formats
