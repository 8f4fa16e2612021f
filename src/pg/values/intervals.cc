#include "pg/values/intervals.h"

#include <re2/re2.h>

#include <cmath>

#include "base/time.h"
#include "pg/values/faults.h"

namespace varve::pg {
namespace {

constexpr int kMonthDays = 30;

struct Unit {
  std::string_view name;
  std::string_view others;  // Each has a space on both sides.
  int months;
  int days;
  Duration time;
};

constexpr Unit kUnits[] = {
    {"microsecond", " microseconds us usec usecs ", 0, 0, 1},
    {"millisecond", " milliseconds ms msec msecs ", 0, 0, kMillisecond},
    {"second", " seconds s sec secs ", 0, 0, kSecond},
    {"minute", " minutes m min mins ", 0, 0, kMinute},
    {"hour", " hours h hr hrs ", 0, 0, kHour},
    {"day", " days d ", 0, 1, 0},
    {"week", " weeks w ", 0, 7, 0},
    {"month", " months mon mons ", 1, 0, 0},
    {"year", " years y yr yrs ", 12, 0, 0},
    {"decade", " decades dec decs ", 120, 0, 0},
    {"century", " centuries c cent ", 1200, 0, 0},
    {"millennium", " millennia mil mils ", 12'000, 0, 0},
};

const Unit* find_unit(std::string_view word) {
  const auto* found = std::ranges::find_if(kUnits, [&](const Unit& unit) {
    return word == unit.name || unit.others.contains(fmt::format(" {} ", word));
  });
  return found != std::end(kUnits) ? found : nullptr;
}

// An interval that is being added up. A fraction spills into the smaller units.
struct Sum {
  long double months = 0;
  long double days = 0;
  long double time = 0;

  void add(const std::string& number, const Unit& unit) {
    const long double count = std::strtold(number.c_str(), nullptr);
    const bool spills = unit.months == 1;
    months += spills ? std::trunc(count) : std::rint(count * unit.months);
    const long double all_days =
        spills ? (count - std::trunc(count)) * kMonthDays : count * unit.days;
    const long double whole_days = std::trunc(std::rint(all_days * kDay) / kDay);
    days += whole_days;
    time += std::rint((all_days - whole_days) * kDay + count * unit.time);
  }

  [[nodiscard]] Result<Interval> total(int sign = 1) const {
    if (!(std::abs(months) < 0x1p31 && std::abs(days) < 0x1p31 && std::abs(time) < 0x1p63))
      return fault(sqlstate::kOutOfRange, "an interval is out of range");
    return Interval{sign * static_cast<int32_t>(months), sign * static_cast<int32_t>(days),
                    sign * static_cast<int64_t>(time)};
  }
};

bool read_iso(std::string_view rest, Sum& sum) {
  static const RE2 kPart(R"((t?)(-?\d+(?:\.\d+)?)([ymwdhs]))");
  bool in_time = false;
  for (std::string mark, number, letter; RE2::Consume(&rest, kPart, &mark, &number, &letter);) {
    in_time |= !mark.empty();
    sum.add(number, *find_unit(letter == "m" && !in_time ? "month" : letter));
  }
  return rest.empty();
}

bool read_words(std::string_view rest, const Unit& alone, Sum& sum) {
  static const RE2 kClock(R"(([-+]?)(\d+):(\d+)(?::(\d+(?:\.\d*)?))?[ ,]*)");
  static const RE2 kYearsAndMonths(R"(([-+]?)(\d+)-(\d+) *)");
  static const RE2 kCount(R"(([-+]?) *(\d+(?:\.\d*)?|\.\d+) *([a-z]*)[ ,]*)");
  for (std::string sign, a, b, c; !rest.empty();) {
    if (RE2::Consume(&rest, kClock, &sign, &a, &b, &c)) {
      sum.add(sign + a, *find_unit("hour"));
      sum.add(sign + b, *find_unit("minute"));
      sum.add(sign + c, *find_unit("second"));
    } else if (RE2::Consume(&rest, kYearsAndMonths, &sign, &a, &b)) {
      sum.add(sign + a, *find_unit("year"));
      sum.add(sign + b, *find_unit("month"));
    } else if (RE2::Consume(&rest, kCount, &sign, &a, &b)) {
      const Unit* unit = !b.empty() ? find_unit(b) : rest.empty() ? &alone : find_unit("day");
      if (unit == nullptr) return false;
      sum.add(sign + a, *unit);
    } else {
      return false;
    }
  }
  return true;
}

// Moves whole units from `small` to `large`, and then gives the two the same sign.
void carry(auto& large, auto& small, int64_t size) {
  large += small / size;
  small %= size;
  const int loan = large > 0 && small < 0 ? 1 : large < 0 && small > 0 ? -1 : 0;
  large -= loan;
  small += loan * size;
}

}  // namespace

std::string_view unit_named(std::string_view word) {
  const Unit* unit = find_unit(ascii_lower(word));
  return unit != nullptr ? unit->name : "";
}

Result<Interval> read_interval(std::string_view text, std::string_view unit) {
  const std::string lower = ascii_lower(trim(text));
  std::string_view rest = lower;
  if (rest.starts_with('@')) rest = trim(rest.substr(1));
  const bool is_ago = rest.ends_with(" ago");
  if (is_ago) rest.remove_suffix(4);
  Sum sum;
  if (rest.empty() || !(rest.starts_with('p') ? read_iso(rest.substr(1), sum)
                                              : read_words(rest, *find_unit(unit), sum)))
    return bad_input("interval", text, sqlstate::kBadMoment);
  return sum.total(is_ago ? -1 : 1);
}

std::string interval_text(Interval interval) {
  std::vector<std::string> parts;
  bool follows_minus = false;
  const auto add = [&](int count, std::string_view unit) {
    if (count == 0) return;
    const bool has_plus = std::exchange(follows_minus, count < 0) && count > 0;
    parts.push_back(
        fmt::format("{}{} {}{}", has_plus ? "+" : "", count, unit, count == 1 ? "" : "s"));
  };
  add(interval.months / 12, "year");
  add(interval.months % 12, "mon");
  add(interval.days, "day");
  const Duration time = interval.microseconds;
  if (time == 0 && !parts.empty()) return join(parts, " ");
  std::string clock = format_time_of_day(std::abs(time));
  clock.erase(clock.find_last_not_of('0') + 1);
  if (clock.ends_with('.')) clock.pop_back();
  parts.push_back((time < 0 ? "-" : follows_minus ? "+" : "") + clock);
  return join(parts, " ");
}

std::string interval_for_duckdb(Interval interval) {
  return fmt::format("{} months {} days {} microseconds", interval.months, interval.days,
                     interval.microseconds);
}

Result<Interval> scale_interval(Interval interval, double factor, bool divides) {
  if (divides && factor == 0) return fault(sqlstate::kDivisionByZero, "division by zero");
  const auto scaled = [&](auto count) {
    return divides ? static_cast<double>(count) / factor : static_cast<double>(count) * factor;
  };
  const auto to_millionths = [](double value) { return std::rint(value * 1e6) / 1e6; };
  const auto fraction = [](double value) { return value - std::trunc(value); };
  constexpr double kDaySeconds = 86'400;
  const double spilled_days = to_millionths(fraction(scaled(interval.months)) * kMonthDays);
  const double seconds =
      to_millionths((fraction(scaled(interval.days)) + fraction(spilled_days)) * kDaySeconds);
  return Sum{std::trunc(scaled(interval.months)),
             std::trunc(scaled(interval.days)) + std::trunc(spilled_days) +
                 std::trunc(seconds / kDaySeconds),
             std::rint(scaled(interval.microseconds) + std::fmod(seconds, kDaySeconds) * 1e6)}
      .total();
}

Interval justify(Interval interval, bool hours, bool days) {
  auto& [months, own_days, time] = interval;
  if (hours && days) {
    Int128 rest = Int128{own_days} * kDay + time;
    carry(months, rest, kMonthDays * kDay);
    return {months, static_cast<int32_t>(rest / kDay), static_cast<int64_t>(rest % kDay)};
  }
  hours ? carry(own_days, time, kDay) : carry(months, own_days, kMonthDays);
  return interval;
}

Result<int64_t> bin(Interval stride, int64_t time, int64_t origin) {
  const Int128 size = Int128{stride.days} * kDay + stride.microseconds;
  if (stride.months != 0 || size <= 0)
    return fault(sqlstate::kBadArgument, "date_bin() needs a stride above zero, with no months");
  return static_cast<int64_t>(time - ((Int128{time} - origin) % size + size) % size);
}

Result<std::optional<Interval>> sum_intervals(const duck::Texts& intervals, bool as_mean) {
  Sum sum;
  double count = 0;
  for (const auto& text : intervals) {
    if (!text) continue;
    const Interval one = TRY(read_interval(*text));
    sum = {sum.months + one.months, sum.days + one.days, sum.time + one.microseconds};
    ++count;
  }
  if (count == 0) return std::nullopt;
  return as_mean ? TRY(scale_interval(TRY(sum.total()), count, true)) : TRY(sum.total());
}

Result<std::string> interval_part(std::string_view unit, Interval interval) {
  const auto [months, days, time] = interval;
  if (unit == "epoch") {
    constexpr Duration kYear = 365 * kDay + kDay / 4;
    const Int128 all_days = Int128{months % 12} * kMonthDays + days;
    return decimal_text(Int128{months / 12} * kYear + all_days * kDay + time, 6);
  }
  if (unit == "quarter") return fmt::to_string(months % 12 / 3 + (months < 0 ? -1 : 1));
  const Unit* known = find_unit(unit);
  if (known == nullptr)
    return fault(sqlstate::kBadArgument, "an interval has no " + in_quotes(unit));
  if (known->months != 0)
    return fmt::to_string(unit == "month" ? months % 12 : months / known->months);
  if (known->days != 0) return fmt::to_string(days / known->days);
  if (known->time == kHour) return fmt::to_string(time / kHour);
  if (known->time == kMinute) return fmt::to_string(time / kMinute % 60);
  return decimal_text(time % kMinute, known->time == kSecond ? 6 : known->time == 1 ? 0 : 3);
}

}  // namespace varve::pg
