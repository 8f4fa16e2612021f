#include "config/name_pattern.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace varve::config {
namespace {

enum Field : uint8_t { Year, Month, DayOfMonth, DayOfYear, Hour, Minute, Second, Part, Epoch };
using Fields = std::array<std::optional<int64_t>, Epoch + 1>;

struct Number {
  char directive;
  Field field;
  size_t fewest_digits, most_digits;
  int64_t least, most;
};
constexpr Number kNumbers[] = {{'Y', Year, 4, 4, 1800, 2199},
                               {'y', Year, 2, 2, 0, 99},
                               {'q', Month, 1, 1, 1, 4},
                               {'m', Month, 1, 2, 1, 12},
                               {'d', DayOfMonth, 1, 2, 1, 31},
                               {'j', DayOfYear, 3, 3, 1, 366},
                               {'H', Hour, 1, 2, 0, 23},
                               {'M', Minute, 2, 2, 0, 59},
                               {'S', Second, 2, 2, 0, 59},
                               {'N', Part, 1, 9, 0, kDay / kSecond - 1},
                               {'s', Epoch, 10, 10, 1'000'000'000, 4'000'000'000}};

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};

// These directives are other names for the text beside them.
constexpr std::pair<char, std::string_view> kShorthands[] = {
    {'F', "%Y-%m-%d"}, {'T', "%H:%M:%S"}, {'B', "%b"}, {'h', "%b"}, {'A', "%a"}, {'e', "%d"}};

const Number* number_of(char directive) {
  const auto* found = std::ranges::find(kNumbers, directive, &Number::directive);
  return found == std::end(kNumbers) ? nullptr : found;
}

std::optional<int> place_among(std::span<const std::string_view> names, std::string_view word) {
  const std::string lower = ascii_lower(word == "Sept" || word == "sept" ? "sep" : word);
  const auto found = std::ranges::find_if(
      names, [&](std::string_view name) { return lower == name || lower == name.substr(0, 3); });
  if (found == names.end()) return {};
  return static_cast<int>(found - names.begin()) + 1;
}

// A month stands for its first day, and so does a year.
std::optional<NamedTime> time_of(const Fields& fields) {
  if (const auto seconds = fields[Epoch])
    return NamedTime{day_of(*seconds * kSecond), *seconds * kSecond % kDay};
  NamedTime time;
  if (const auto year = fields[Year]) {
    time.day = to_day({static_cast<int>(*year), static_cast<int>(fields[Month].value_or(1)),
                       static_cast<int>(fields[DayOfMonth].value_or(1))});
    if (!time.day) return {};
    if (const auto ordinal = fields[DayOfYear]) {
      time.day = to_day({static_cast<int>(*year), 1, 1}).value_or(0) + *ordinal - 1;
      if (to_date(*time.day).year != *year) return {};
    }
  }
  if (fields[Hour] || fields[Part]) {
    time.part = fields[Hour].value_or(0) * kHour + fields[Minute].value_or(0) * kMinute +
                fields[Second].value_or(fields[Part].value_or(0)) * kSecond;
  }
  return time;
}

std::unexpected<Error> bad_pattern(std::string_view text, const std::string& problem,
                                   std::string hint) {
  return fail(usage_error("bad-config", in_quotes(text) + " " + problem, std::move(hint)));
}

}  // namespace

class NamePattern::Matcher {
 public:
  // With `is_folder`, the path may end before the pattern does.
  explicit Matcher(bool is_folder) : is_folder_(is_folder) {}

  std::optional<NamedTime> match(std::span<const Piece> pieces, std::string_view path,
                                 Fields fields) {
    while (!pieces.empty() && pieces[0].directive == 0 && path.starts_with(pieces[0].character)) {
      pieces = pieces.subspan(1);
      path.remove_prefix(1);
    }
    if (path.empty() && is_folder_) return NamedTime();
    if (pieces.empty()) return path.empty() ? time_of(fields) : std::nullopt;
    const Piece& piece = pieces[0];
    if (piece.directive == 0 || ++steps_ > kMostSteps) return {};

    const size_t room = std::min(path.find('/'), path.size());
    if (piece.directive == '*') {
      for (size_t size = 0; size <= room; ++size) {
        if (const auto time = match(pieces.subspan(1), path.substr(size), fields)) return time;
      }
      return {};
    }
    for (size_t size = std::min(room, kLongestField); size > 0; --size) {
      Fields more = fields;
      if (!read(piece, path.substr(0, size), more)) continue;
      if (const auto time = match(pieces.subspan(1), path.substr(size), more)) return time;
    }
    return {};
  }

 private:
  static constexpr size_t kLongestField = 10;
  // A pattern with many stars could otherwise take for ever over a long name.
  static constexpr size_t kMostSteps = 100'000;

  static bool read(const Piece& piece, std::string_view text, Fields& fields) {
    const auto set = [&](Field field, int64_t value) {
      return std::exchange(fields[field], value).value_or(value) == value;
    };
    if (piece.directive == 'a') return is_weekday(text);
    const Number* number = number_of(piece.directive);
    if (number == nullptr) {
      const auto month = month_named(text);
      return month && set(Month, *month);
    }
    const bool is_padded = piece.is_padded && number->field != Part;
    if (text.size() > number->most_digits ||
        text.size() < (is_padded ? number->most_digits : number->fewest_digits) ||
        !std::ranges::all_of(text, is_digit))
      return false;
    int64_t value = parse_integer(text).value_or(-1);
    if (value < number->least || value > number->most) return false;
    if (piece.directive == 'y') value += value < 69 ? 2000 : 1900;  // POSIX draws this line.
    if (piece.directive == 'q') value = value * 3 - 2;
    return set(number->field, value);
  }

  bool is_folder_;
  size_t steps_ = 0;
};

Result<NamePattern> NamePattern::parse(std::string_view text) {
  NamePattern pattern;
  std::vector<Piece>& pieces = pattern.pieces_;
  std::array<bool, Epoch + 1> has{};
  for (std::string rest(text); !rest.empty();) {
    const char first = rest[0], second = rest[1];
    rest.erase(0, first == '%' ? 2 : 1);
    const auto* shorthand = std::ranges::find(kShorthands, second, [](auto s) { return s.first; });
    if (first != '%') {
      pieces.push_back(first == '*' ? Piece{'*'} : Piece{0, first});
    } else if (second == '%' || second == '*') {
      pieces.push_back({0, second});
    } else if (shorthand != std::end(kShorthands)) {
      rest.insert(0, shorthand->second);
    } else if (const Number* number = number_of(second)) {
      const bool touches = !pieces.empty() && number_of(pieces.back().directive) != nullptr;
      if (touches) pieces.back().is_padded = true;
      pieces.push_back({second, 0, touches});
      has[number->field] = true;
    } else if (second == 'b' || second == 'a') {
      pieces.push_back({second});
      has[Month] |= second == 'b';
    } else {
      return bad_pattern(text, "has a % that starts no directive",
                         "use %Y %y %m %b %d %j %H %M %S, %N for a part's number, or %% for %");
    }
  }
  const auto lacks = [&](Field field, Field needed) { return has[field] && !has[needed]; };
  if (lacks(Month, Year) || lacks(DayOfMonth, Month) || lacks(DayOfYear, Year))
    return bad_pattern(text, "does not give a whole date", "write the date as in %Y%m%d");
  if (lacks(Minute, Hour) || lacks(Second, Minute))
    return bad_pattern(text, "does not give a whole time", "%m is the month, and %M the minute");
  if (has[Part] && (has[Hour] || has[Epoch]))
    return bad_pattern(text, "gives the part twice", "keep either %N or the time, and use *");
  if (text.empty() || text.starts_with('/') || text.ends_with('/') ||
      std::ranges::any_of(split(text, '/'), [](auto part) { return part == ".." || part == "."; }))
    return bad_pattern(text, "is not the path of a file under `url`", "put the folder in `url`");
  return pattern;
}

std::string NamePattern::literal(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '%' || c == '*' ? "%" : "").push_back(c);
  return escaped;
}

std::optional<NamedTime> NamePattern::match(std::string_view path) const {
  return Matcher(false).match(pieces_, path, {});
}

bool NamePattern::leads_into(std::string_view folder) const {
  return Matcher(true).match(pieces_, folder, {}).has_value();
}

std::optional<int> month_named(std::string_view word) { return place_among(kMonths, word); }

bool is_weekday(std::string_view word) { return place_among(kWeekdays, word).has_value(); }

}  // namespace varve::config
