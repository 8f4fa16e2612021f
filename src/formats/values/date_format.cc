#include "formats/values/date_format.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.h"
#include "formats/values/numbers.h"

namespace varve::formats {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// A % with its flags and its letter.
struct Directive {
  size_t begin = kNowhere;
  size_t end = kNowhere;
  char letter = '\0';  // It is zero if the format ends first.

  [[nodiscard]] bool exists() const { return begin != kNowhere; }
  [[nodiscard]] bool is(std::string_view any_of) const { return any_of.contains(letter); }
};

Directive next_directive(std::string_view format, size_t from = 0) {
  const size_t begin = format.find('%', from);
  if (begin == kNowhere) return {};
  const size_t letter = format.find_first_not_of("-_", begin + 1);
  if (letter == kNowhere) return {begin, format.size()};
  return {begin, letter + 1, format[letter]};
}

Directive find_directive(std::string_view format, std::string_view letters) {
  Directive found = next_directive(format);
  while (found.exists() && !found.is(letters)) found = next_directive(format, found.end);
  return found;
}

// Returns the unit of a format that counts from 1970. strptime would read %s in the host's zone.
std::optional<Duration> epoch_unit(std::string_view format) {
  constexpr std::pair<std::string_view, Duration> kUnits[] = {{"%s", kSecond},
                                                              {"epoch_s", kSecond},
                                                              {"epoch_ms", kMillisecond},
                                                              {"epoch_us", 1},
                                                              {"epoch_days", kDay}};
  const auto* found =
      std::ranges::find(kUnits, format, [](const auto& unit) { return unit.first; });
  return found != std::end(kUnits) ? std::optional(found->second) : std::nullopt;
}

std::optional<Moment> parse_epoch(std::string_view text, Duration unit) {
  constexpr int kPlaces = 9;
  constexpr Instant kYear10000 = 253'402'300'800 * kSecond;
  const size_t point = text.find('.');
  if (point != text.npos && std::ranges::all_of(text.substr(point + 1), is_digit))
    text = text.substr(0, point + 1 + kPlaces);
  const auto count = parse_scaled(text, Type::kMaxNarrowPrecision + kPlaces, kPlaces);
  if (!count) return {};
  const Int128 wide = *count * unit / kPowersOfTen[kPlaces];
  if (wide >= kYear10000 || wide < -kYear10000 / 5) return {};
  const auto instant = static_cast<Instant>(wide);
  return Moment{day_of(instant), instant - start_of(day_of(instant)), 0, /*has_zone=*/true};
}

// Returns how much of the text the format takes before the directive, or nothing if that part does
// not match.
std::optional<size_t> offset_of(Directive directive, const std::string& text,
                                const std::string& format) {
  std::tm unused{};
  const char* rest = strptime(text.c_str(), format.substr(0, directive.begin).c_str(), &unused);
  if (rest == nullptr) return {};
  return rest - text.c_str();
}

// strptime has no %f, and in a second call for the rest it would forget what it had read, such as
// an hour that PM is yet to move. So the fraction is replaced by a mark, in the text and in the
// format alike, and one call reads all else.
std::optional<Duration> cut_fraction(std::string& text, std::string& format) {
  const Directive fraction = find_directive(format, "f");
  if (!fraction.exists()) return 0;
  const auto offset = offset_of(fraction, text, format);
  if (!offset) return {};
  std::string_view rest = std::string_view(text).substr(*offset);
  const auto value = take_fraction(rest);
  text.replace(*offset, text.size() - rest.size() - *offset, "#");
  format.replace(fraction.begin, fraction.end - fraction.begin, "#");
  return value;
}

// strptime reads AM or PM and then ignores it, unless the hour is a %I.
std::optional<int> hour_of(const std::tm& parts, const std::string& text,
                           const std::string& format) {
  const Directive half = find_directive(format, "p");
  if (!half.exists() || !find_directive(format, "HRT").exists()) return parts.tm_hour;
  const std::string word =
      ascii_lower(trim(text.substr(offset_of(half, text, format).value_or(0))));
  const bool pm = word.starts_with('p');
  if (parts.tm_hour > 12 && !pm) return {};
  return parts.tm_hour % 12 + (pm ? 12 : 0);
}

// Numbers with nothing between them can be told apart only if each has all its digits: strptime
// takes 1032021, which has lost its zero, for the 10th by %d%m%Y. The first may be short, as long
// as the others are then whole.
bool has_whole_numbers(const std::tm& parts, std::string_view text, std::string_view format) {
  constexpr std::string_view kNumbers = "dHIjmMSyY";
  for (Directive next = next_directive(format); next.exists();) {
    std::string run;
    size_t end = next.begin;
    do {
      if (next.is(kNumbers)) run.append(next.letter == 'Y' ? "%4" : "%").push_back(next.letter);
      end = next.is(kNumbers) ? next.end : kNowhere;
      next = next_directive(format, next.end);
    } while (next.exists() && next.begin == end);
    if (std::ranges::count(run, '%') < 2) continue;
    std::array<char, kLongestMoment> written{};
    std::string_view digits(written.data(),
                            strftime(written.data(), written.size(), run.c_str(), &parts));
    if (digits.starts_with('0')) digits.remove_prefix(1);
    if (!text.contains(digits)) return false;
  }
  return true;
}

}  // namespace

std::optional<Moment> parse_moment_as(std::string_view text, const std::string& format) {
  if (text.size() > kLongestMoment) return {};
  if (const auto unit = epoch_unit(format)) return parse_epoch(text, *unit);

  std::string plain_text(text), plain_format = format;
  const auto fraction = cut_fraction(plain_text, plain_format);
  if (!fraction) return {};
  std::tm parts{.tm_mday = 1};
  const char* const rest = strptime(plain_text.c_str(), plain_format.c_str(), &parts);
  // strptime takes 21 for the year 21, and stops in the middle of a number that is too long.
  if (rest == nullptr || is_digit(*rest) || parts.tm_sec > 59) return {};
  const int year = parts.tm_year + 1900;
  if (year < 1000 && !text.contains(std::to_string(10'000 + year).substr(1))) return {};
  const auto day = to_day({year, parts.tm_mon + 1, parts.tm_mday});
  const auto hour = hour_of(parts, plain_text, plain_format);
  if (!day || !hour || !has_whole_numbers(parts, plain_text, plain_format)) return {};
  const Duration time = *hour * kHour + parts.tm_min * kMinute + parts.tm_sec * kSecond;
  return with_time_and_zone(
      {*day, time + *fraction, parts.tm_gmtoff * kSecond, find_directive(format, "z").exists()},
      std::string_view(plain_text).substr(rest - plain_text.c_str()));
}

bool is_date_format(std::string_view format) {
  if (epoch_unit(format)) return true;
  for (Directive next = next_directive(format); next.exists();
       next = next_directive(format, next.end)) {
    if (!next.is("aAbBdDefFhHIjmMpRSTyYz%")) return false;
  }
  return find_directive(format, "DFyY").exists();
}

std::optional<bool> puts_day_first(std::string_view format) {
  const Directive first = find_directive(format, "demhbBDF");
  if (!first.exists()) return {};
  return first.is("de");
}

}  // namespace varve::formats
