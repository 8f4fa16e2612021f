#include "pg/values/moments.h"

#include <re2/re2.h>

#include <cmath>

#include "pg/values/faults.h"

namespace varve::pg {
namespace {

// Each has its hours east of UTC, all the year.
constexpr std::pair<std::string_view, int> kAbbreviations[] = {
    {"z", 0},    {"utc", 0},  {"uct", 0},  {"gmt", 0},  {"zulu", 0}, {"wet", 0},
    {"bst", 1},  {"cet", 1},  {"cest", 2}, {"eet", 2},  {"eest", 3}, {"msk", 3},
    {"hkt", 8},  {"jst", 9},  {"est", -5}, {"edt", -4}, {"cst", -6}, {"cdt", -5},
    {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7}};

std::string zone_name(std::string_view text) {
  static const RE2 kWest(R"((?:utc|gmt)?([-+]\d\d?)(?::00)?)");
  const std::string lower = ascii_lower(text);
  int west = 0;
  const auto* known = std::ranges::find(kAbbreviations, lower, [](auto& one) { return one.first; });
  if (known != std::end(kAbbreviations)) {
    west = -known->second;
  } else if (!RE2::FullMatch(lower, kWest, &west)) {
    return TimeZone::proper_name(text);
  }
  return west == 0 ? "UTC" : fmt::format("Etc/GMT{:+}", west);
}

int month_number(std::string_view word) {
  for (int i = 0; i < 12; ++i) {
    if (word == ascii_lower(kMonths[i]) || word == ascii_lower(kMonths[i].substr(0, 3)))
      return i + 1;
  }
  return static_cast<int>(parse_integer(word).value_or(0));
}

// The year must have four digits, and comes first unless the month is a word.
std::optional<Day> take_day(std::string_view& rest) {
  static const RE2 kYearFirst(R"((\d{4})[-/.](\d\d?|[a-z]+)[-/.](\d\d?))");
  static const RE2 kCompact(R"((\d{4})(\d\d)(\d\d))");
  static const RE2 kMonthFirst(R"(([a-z]+)[- ]+(\d\d?),?[- ]+(\d{4}))");
  static const RE2 kDayFirst(R"((\d\d?)[- ]+([a-z]+),?[- ]+(\d{4}))");
  Date date{};
  std::string month;
  if (!RE2::Consume(&rest, kYearFirst, &date.year, &month, &date.day) &&
      !RE2::Consume(&rest, kCompact, &date.year, &month, &date.day) &&
      !RE2::Consume(&rest, kMonthFirst, &month, &date.day, &date.year) &&
      !RE2::Consume(&rest, kDayFirst, &date.day, &month, &date.year))
    return std::nullopt;
  date.month = month_number(month);
  return to_day(date);
}

std::optional<Duration> take_time(std::string_view& rest) {
  static const RE2 kClock(R"([ t]*(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d*)?))? *(?:([ap])m)?)");
  int hour = 0, minute = 0;
  std::string second, half;
  std::string_view after = rest;
  if (!RE2::Consume(&after, kClock, &hour, &minute, &second, &half)) return std::nullopt;
  const double seconds = std::strtod(second.c_str(), nullptr);
  if (!half.empty()) hour = hour > 12 ? 99 : hour % 12 + (half == "p" ? 12 : 0);
  const Duration time = hour * kHour + minute * kMinute + std::llrint(seconds * kSecond);
  if (minute > 59 || seconds > 60 || time > kDay) return std::nullopt;
  rest = after;
  return time;
}

// Returns the offset that `text` gives to a local time.
std::optional<Duration> offset_in(std::string_view text, Instant local) {
  static const RE2 kEast(R"(([-+])(\d\d?)(?::?(\d\d)(?::(\d\d))?)?)");
  std::string sign, minutes, seconds;
  int hours = 0;
  if (RE2::FullMatch(text, kEast, &sign, &hours, &minutes, &seconds)) {
    return (sign == "-" ? -1 : 1) * (hours * kHour + parse_integer(minutes).value_or(0) * kMinute +
                                     parse_integer(seconds).value_or(0) * kSecond);
  }
  const Result<Zone> zone = Zone::find(text);
  return zone ? std::optional(local - zone->rules.instant_at(local)) : std::nullopt;
}

std::string clock_text(Duration time) {
  std::string text = format_time_of_day(time);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

Result<Zone> Zone::find(std::string_view text) {
  thread_local std::pair<std::string, std::optional<Zone>> last;
  if (last.second && last.first == text) return *last.second;
  std::string name = zone_name(text);
  const std::optional<TimeZone> rules = TimeZone::find(name);
  if (!rules) {
    return fail(duck::query_error(sqlstate::kBadArgument,
                                  "there is no time zone " + in_quotes(text),
                                  "give a name such as 'Europe/Paris'"));
  }
  last = {std::string(text), Zone{std::move(name), *rules}};
  return *last.second;
}

std::string offset_text(Duration offset, bool whole) {
  const int64_t seconds = std::abs(offset) / kSecond;
  std::string text = fmt::format("{}{:02}", offset < 0 ? '-' : '+', seconds / 3600);
  if (whole || seconds % 3600 != 0) text += fmt::format(":{:02}", seconds / 60 % 60);
  return seconds % 60 != 0 ? text + fmt::format(":{:02}", seconds % 60) : text;
}

std::string local_text(Instant local) {
  return format_day(day_of(local)) + " " + clock_text(local - start_of(day_of(local)));
}

Result<std::string> read_moment(Oid type, std::string_view text, std::string_view zone) {
  std::string lower = ascii_lower(trim(text));
  if (lower == "epoch") lower = "1970-01-01 00:00+00";
  const bool is_clock = type == kTime || type == kTimeTz;
  if (!is_clock && (lower == "infinity" || lower == "-infinity")) return lower;
  std::string_view rest = lower;
  const std::optional<Day> day = take_day(rest);
  const std::optional<Duration> time = take_time(rest);
  const Instant local = start_of(day.value_or(day_of(system_now()))) + time.value_or(0);
  const auto offset = offset_in(trim(rest).empty() ? zone : trim(rest), local);
  if (!offset || (is_clock ? !time : !day)) {
    return fail(duck::query_error(
        sqlstate::kBadMoment,
        fmt::format("{} is not a valid {}", in_quotes(text), format_type(type, -1)),
        "write it as '2020-01-31 09:30:00+01'"));
  }
  if (type == kDate) return format_day(*day);
  if (is_clock) return clock_text(*time) + (type == kTimeTz ? offset_text(*offset) : "");
  return type == kTimestamp ? local_text(local) : local_text(local - *offset) + "+00";
}

}  // namespace varve::pg
