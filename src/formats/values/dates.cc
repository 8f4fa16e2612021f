#include "formats/values/dates.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"
#include "formats/values/spaces.h"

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

  // Takes one of `names`, or three or more of its first letters, and sets `value` to its position,
  // counting from 1.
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
  bool has_minutes = true, has_seconds = true;
  if (in.digits_ahead() == 6) {
    in.number(2, 2, hour);
    in.number(2, 2, minute);
    in.number(2, 2, second);
  } else {
    if (!in.number(1, 2, hour)) return {};
    has_minutes = in.take(":");
    if (has_minutes && !in.number(2, 2, minute)) return {};
    has_seconds = has_minutes && in.take(":");
    if (has_seconds && !in.number(2, 2, second)) return {};
  }
  const bool has_fraction = has_minutes && (in.take(".") || in.take(","));
  const auto fraction = has_fraction ? take_fraction(in.rest) : 0;
  // 14:30.5 is half a minute to ISO 8601, and minutes and seconds to a spreadsheet.
  if (!has_seconds && fraction != 0) return {};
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

// Reads the rest of the text as a zone. Of the zones' names only UTC's are accepted, as the others
// are not unique.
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
std::optional<Moment> read_time_and_zone(Moment moment, Reader in) {
  if (in.rest.empty()) return moment;
  in.skip(" ,");
  if (!in.take("t")) in.take("at ");
  if (in.digits_ahead() != 0) {
    const auto time = read_time(in);
    if (!time || moment.time != 0) return {};
    moment.time = *time;
  }
  moment.has_zone |= !trim(in.rest).empty();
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

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, bool day_first) {
  if (text.size() > kLongestMoment) return {};
  const std::string simple = simplified(text);
  Reader in{simple};
  const auto day = read_date(in, day_first);
  return day ? read_time_and_zone({*day}, in) : std::nullopt;
}

std::optional<Moment> with_time_and_zone(Moment moment, std::string_view rest) {
  return read_time_and_zone(moment, {simplified(rest)});
}

std::optional<Duration> take_fraction(std::string_view& text) {
  Duration value = 0, unit = kSecond;
  for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
    unit /= 10;
    value += (text.front() - '0') * unit;
  }
  return unit == kSecond ? std::nullopt : std::optional(value);
}

}  // namespace varve::formats
