#include "onboard/date_readings.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace varve::onboard {
namespace {

using config::NamePattern;

// Spellings have a space between slots and a comma between them. Where nothing else decides, the
// earlier one wins.
constexpr std::pair<Reading::Doubt, std::string_view> kDates[] = {
    {Reading::Whole,
     "%Y%m%d,%Y %m %d,%Y%m%d%H%M%S,%Y%m%d%H%M,%Y%m%d%H,%d %b %Y,%b %d %Y,%Y %b %d,%d %m %Y,"
     "%m %d %Y,%d%m%Y,%m%d%Y,%d%m%Y%H%M%S,%m%d%Y%H%M%S,%Y %m%d,%Y%m %d,%d %b %y"},
    {Reading::Short,
     "%y%m%d,%y %m %d,%d%m%y,%d %m %y,%m%d%y,%m %d %y,%b %d %y,%y%m%d%H%M%S,%Y%j,%Y %j,%Y %q,"
     "%Y %m,%Y%m,%b %Y,%Y %b,%m %Y,%m%Y,%b %y,%s"},
    {Reading::YearAlone, "%Y"},
    {Reading::FourDigits, "%m%y,%y%m"}};
constexpr std::string_view kTimes = "%H%M%S,%H %M %S,%H%M,%H %M";

// Tells whether this text can stand between two slots of a date, the second of them `directive`.
bool joins(std::string_view gap, std::string_view directive) {
  constexpr std::string_view kWords[] = {"m", "d", "h", "年", "月"};
  const std::string lower = ascii_lower(gap);
  if (directive == "%q") return lower.ends_with('q') && gap.size() <= 2;
  if (gap.starts_with('/') && gap.ends_with('=')) return true;  // As in year=2024/month=03.
  return std::ranges::contains(kWords, lower) ||
         (gap.size() <= 2 && std::ranges::none_of(gap, is_letter));
}

// Returns nothing if the slots and gaps from `first` on cannot have this spelling.
std::optional<Reading> read(Shapes paths, size_t first, std::string_view spelling) {
  Reading reading{.first = first};
  std::string text;
  for (const std::string_view directive : split(spelling, ' ')) {
    const size_t slot = reading.end();
    if (slot >= paths[0]->slots.size()) return {};
    const std::string& gap = paths[0]->gaps[slot];
    if (slot > first && !joins(gap, directive)) return {};
    const auto is_ordinal = [&](const PathShape* path) {
      return path->slots[slot].kind == Slot::Number && !is_digit(path->slots[slot].text.back());
    };
    const bool has_ending = directive == "%d" && std::ranges::all_of(paths, is_ordinal);
    reading.directives.push_back(std::string(directive) + (has_ending ? "*" : ""));
    text += (slot > first ? NamePattern::literal(gap) : "") + reading.directives.back();
  }
  const Result<NamePattern> pattern = NamePattern::parse(text);
  if (!pattern) return {};
  for (const PathShape* path : paths)
    reading.times.push_back(pattern->match(path->text(first, reading.directives.size())));
  return reading;
}

// The order of readings. The right one fits most files and tells them apart, and leaves few gaps
// in the calendar.
auto rank_of(const Reading& reading) {
  constexpr Day kDaysInMonth = 30;
  std::set<Day> days;
  for (const auto& time : reading.times) {
    if (time) days.insert(time->day.value_or(0));
  }
  const std::string spelling = join(reading.directives, "");
  const bool has_day = spelling.find_first_of("djs") != std::string::npos;
  const Day span = (*days.rbegin() - *days.begin()) / (has_day ? 1 : kDaysInMonth);
  const auto most = [](size_t count) { return -static_cast<int64_t>(count); };
  return std::tuple(reading.fits() * 2 <= reading.times.size(), reading.doubt, most(reading.fits()),
                    most(days.size()), most(reading.directives.size()),
                    reading.doubt == Reading::Whole && spelling.starts_with("%Y") ? 0 : span);
}

}  // namespace

size_t Reading::fits() const {
  return std::ranges::count_if(times, [](const auto& time) { return time.has_value(); });
}

std::vector<Reading> date_readings(Shapes paths, Day today) {
  constexpr Day kYear = 366, kYear1900 = -25'567, kYear2005 = 12'784;
  std::vector<Reading> readings;
  for (const auto& [doubt, spellings] : kDates) {
    for (const std::string_view spelling : split(spellings, ',')) {
      for (size_t first = 0; first < paths[0]->slots.size(); ++first) {
        std::optional<Reading> reading = read(paths, first, spelling);
        if (!reading) continue;
        reading->doubt = doubt;
        // Counters such as 0001 and 0102 would be months before then.
        const Day earliest = doubt == Reading::FourDigits ? kYear2005 : kYear1900;
        for (auto& time : reading->times) {
          if (time &&
              (time->day < earliest || (doubt != Reading::Whole && time->day > today + kYear)))
            time.reset();
        }
        if (reading->fits() > 0) readings.push_back(*std::move(reading));
      }
    }
  }
  std::ranges::stable_sort(readings, {}, rank_of);
  return readings;
}

std::optional<Reading> time_reading(Shapes paths, size_t first) {
  if (first >= paths[0]->slots.size()) return {};
  const std::string gap = ascii_lower(paths[0]->gaps[first]);
  if (gap != "t" && gap != " at " && !joins(gap, "")) return {};
  // Numbers such as 0001 and 000123 are counters, and would stop being times at 60.
  const auto counts = [&](const PathShape* path) {
    return path->slots[first].text.starts_with("00");
  };
  const auto is_zero = [&](const PathShape* path) {
    return parse_integer(path->slots[first].text) == 0;
  };
  if (std::ranges::all_of(paths, counts) && !std::ranges::all_of(paths, is_zero)) return {};
  // AWS DMS, among others, adds milliseconds.
  const bool has_fraction = paths[0]->slots[first].text.size() == 9;
  for (const std::string_view spelling : split(has_fraction ? "%H%M%S*" : kTimes, ',')) {
    auto reading = read(paths, first, spelling);
    if (reading && reading->fits() == paths.size()) return reading;
  }
  return {};
}

}  // namespace varve::onboard
