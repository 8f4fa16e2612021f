#include "config/schedule.h"

#include <algorithm>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {
namespace {

constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};

std::bitset<7> read_weekdays(Section& section) {
  constexpr const char* kHint = R"(write it as ["mon", "tue", "wed", "thu", "fri"])";
  std::bitset<7> weekdays;
  for (const std::string& name : section.texts("expect_on")) {
    const auto* found = std::ranges::find_if(kWeekdays, [&](std::string_view weekday) {
      return name.size() >= 3 && weekday.starts_with(ascii_lower(name));
    });
    if (found == std::end(kWeekdays)) {
      section.reject("expect_on", in_quotes(name) + " is not a day of the week", kHint);
    } else {
      weekdays.set(found - std::begin(kWeekdays));
    }
  }
  if (weekdays.any()) return weekdays;
  if (section.has("expect_on")) section.reject("expect_on", "'expect_on' names no day", kHint);
  return weekdays.set();
}

std::optional<Duration> read_time_of_day(Section& section) {
  if (!section.has("expect_by")) return {};
  const std::string text = section.text("expect_by");
  std::string clock = (text.find(':') == 1 ? "0" : "") + text;
  if (clock.size() == 5) clock += ":00";
  const auto time =
      clock.size() == 8 && clock[5] == ':' ? parse_instant("1970-01-01T" + clock) : std::nullopt;
  if (!time) {
    section.reject("expect_by", in_quotes(text) + " is not a time of day",
                   R"(write it as "07:00", and give its zone in `time_zone`)");
  }
  return time;
}

}  // namespace

bool Schedule::expects(Day day) const {
  constexpr int kFirstWeekday = 3;  // 1970 began on a Thursday.
  return weekdays[((day + kFirstWeekday) % 7 + 7) % 7] && !holidays.contains(day);
}

Day Schedule::first_from(Day day) const {
  while (!expects(day)) ++day;
  return day;
}

Schedule read_schedule(Section& section) {
  Schedule schedule{.every = section.duration("expect_every"),
                    .weekdays = read_weekdays(section),
                    .by = read_time_of_day(section)};
  for (const std::string& text : section.texts("holidays")) {
    if (const auto day = parse_day(text)) {
      schedule.holidays.insert(*day);
    } else {
      section.reject("holidays", in_quotes(text) + " is not a date", "write it as [2024-12-25]");
    }
  }
  if (!schedule.every && (schedule.by || section.has("expect_on"))) schedule.every = kDay;
  if (schedule.by && schedule.every < kDay) {
    section.reject("expect_by", "'expect_by' is for a table that comes once a day at most",
                   R"(remove it, or set expect_every = "1d")");
  }
  return schedule;
}

}  // namespace varve::config
