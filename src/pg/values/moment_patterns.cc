#include <cctype>

#include "pg/values/faults.h"
#include "pg/values/moments.h"
#include "pg/values/patterns.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

constexpr std::string_view kWeekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                          "Thursday", "Friday", "Saturday"};

// These are all of PostgreSQL's. Of two that start alike, the longer is first.
constexpr std::string_view kKeys[] = {
    "A.D.", "A.M.", "AD",  "AM",   "B.C.", "BC",  "CC",    "DAY",   "DDD",  "DD",   "DY",
    "D",    "FF1",  "FF2", "FF3",  "FF4",  "FF5", "FF6",   "FX",    "HH24", "HH12", "HH",
    "IDDD", "ID",   "IW",  "IYYY", "IYY",  "IY",  "I",     "J",     "MI",   "MM",   "MONTH",
    "MON",  "MS",   "OF",  "P.M.", "PM",   "Q",   "RM",    "SSSSS", "SSSS", "SS",   "TM",
    "TZH",  "TZM",  "TZ",  "US",   "WW",   "W",   "Y,YYY", "YYYY",  "YYY",  "YY",   "Y"};

struct Piece {
  std::string_view key;   // It is empty for plain text.
  std::string_view text;  // It is the text, or the key as it was written.
  bool is_bare = false;   // FM came before it.
  std::string_view ordinal;

  // Returns a word in the case that the key was written in.
  [[nodiscard]] std::string cased(std::string_view word) const {
    return text == key         ? ascii_upper(word)
           : text[0] == key[0] ? std::string(word)
                               : ascii_lower(word);
  }
};

std::string_view key_at(std::string_view rest) {
  for (const std::string_view key : kKeys) {
    const std::string_view written = rest.substr(0, key.size());
    if (ascii_upper(written) != key) continue;
    const bool is_word = key == "DAY" || key == "DY" || key.starts_with("MON");
    if (written == key ||
        written.substr(is_word ? 1 : 0) == ascii_lower(key).substr(is_word ? 1 : 0))
      return key;
  }
  return {};
}

const std::vector<Piece>& pieces_of(std::string_view pattern) {
  thread_local std::string last;
  thread_local std::vector<Piece> pieces;
  if (last == pattern) return pieces;
  pieces.clear();
  std::string_view rest = last = pattern;
  const auto take = [&](size_t size) {
    return std::exchange(rest, rest.substr(std::min(size, rest.size()))).substr(0, size);
  };
  for (bool is_quoted = false; !rest.empty();) {
    Piece piece{.is_bare = !is_quoted && (rest.starts_with("FM") || rest.starts_with("fm"))};
    if (piece.is_bare) take(2);
    if (!is_quoted) piece.key = key_at(rest);
    if (rest.starts_with('"')) {
      is_quoted = !is_quoted;
      take(1);
      continue;
    }
    if (rest.starts_with("\\\"") || (is_quoted && rest.starts_with('\\'))) take(1);
    piece.text = take(std::max<size_t>(piece.key.size(), 1));
    if (!piece.key.empty() && (rest.starts_with("TH") || rest.starts_with("th")))
      piece.ordinal = take(2);
    if (!piece.text.empty()) pieces.push_back(piece);
  }
  return pieces;
}

struct Number {
  int64_t value;
  int width;
};

std::optional<Number> clock_number(std::string_view key, Duration time) {
  if (key == "HH24") return Number{time / kHour, 2};
  if (key.starts_with("HH")) return Number{(time / kHour + 11) % 12 + 1, 2};
  if (key == "MI") return Number{time / kMinute % 60, 2};
  if (key == "SS") return Number{time / kSecond % 60, 2};
  if (key.starts_with("SSSS")) return Number{time / kSecond, 0};
  return std::nullopt;
}

int weekday_of(Day day) { return (day % 7 + 11) % 7; }  // Sunday is 0.

std::optional<Number> calendar_number(std::string_view key, Day day) {
  const auto in_year = [](Day one) { return one - to_day({to_date(one).year, 1, 1}).value_or(0); };
  const auto last_digits = [](int year, size_t count) {
    constexpr int kPowers[] = {1, 10, 100, 1000, 1'000'000};
    return Number{year % kPowers[count], static_cast<int>(count)};
  };
  const Date date = to_date(day);
  const int iso_day = (weekday_of(day) + 6) % 7 + 1;
  const Day thursday = day + 4 - iso_day;
  if (key.starts_with('Y') && !key.contains(',')) return last_digits(date.year, key.size());
  if (key == "I" || key.starts_with("IY")) return last_digits(to_date(thursday).year, key.size());
  const std::pair<std::string_view, Number> numbers[] = {
      {"MM", {date.month, 2}},
      {"DD", {date.day, 2}},
      {"DDD", {in_year(day) + 1, 3}},
      {"D", {weekday_of(day) + 1, 0}},
      {"ID", {iso_day, 0}},
      {"IDDD", {in_year(thursday) / 7 * 7 + iso_day, 3}},
      {"IW", {in_year(thursday) / 7 + 1, 2}},
      {"WW", {in_year(day) / 7 + 1, 2}},
      {"W", {(date.day - 1) / 7 + 1, 0}},
      {"Q", {(date.month + 2) / 3, 0}},
      {"CC", {(date.year + 99) / 100, 2}},
      {"J", {day + 2'440'588, 0}}};
  for (const auto& [name, number] : numbers) {
    if (name == key) return number;
  }
  return std::nullopt;
}

std::string number_text(const Piece& piece, Number number) {
  std::string text = fmt::format("{:0{}}", number.value, piece.is_bare ? 0 : number.width);
  if (piece.ordinal.empty()) return text;
  const int64_t last = number.value / 10 % 10 == 1 ? 0 : number.value % 10;
  const char* suffix = last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th";
  return text + (piece.ordinal == "TH" ? ascii_upper(suffix) : suffix);
}

// It takes the pieces that intervals have too.
Result<std::string> clock_text(const Piece& piece, Duration time) {
  const std::string_view key = piece.key;
  if (key.empty()) return std::string(piece.text);
  if (const auto number = clock_number(key, time)) return number_text(piece, *number);
  const size_t digits = key == "MS"             ? 3
                        : key == "US"           ? 6
                        : key.starts_with("FF") ? key[2] - '0'
                                                : 0;
  if (digits != 0) return fmt::format("{:06}", time % kSecond).substr(0, digits);
  return unsupported(fmt::format("the pattern {} here", in_quotes(piece.text)));
}

Result<std::string> moment_text(const Piece& piece, Instant local, Duration offset,
                                std::string_view zone) {
  const std::string_view key = piece.key;
  const Day day = day_of(local);
  const Duration time = local - start_of(day);
  const auto name = [&](std::string_view word, bool is_short) {
    return fmt::format("{:{}}", piece.cased(is_short ? word.substr(0, 3) : word),
                       is_short || piece.is_bare ? 0 : 9);
  };
  if (key.starts_with("MON")) return name(kMonths[to_date(day).month - 1], key == "MON");
  if (key == "DAY" || key == "DY") return name(kWeekdays[weekday_of(day)], key == "DY");
  if (key == "AM" || key == "PM") return piece.cased(time < kDay / 2 ? "AM" : "PM");
  if (key == "A.M." || key == "P.M.") return piece.cased(time < kDay / 2 ? "A.M." : "P.M.");
  if (key == "AD" || key == "BC") return piece.cased("AD");
  if (key == "OF") return offset_text(offset);
  if (key == "TZH") return offset_text(offset).substr(0, 3);
  if (key == "TZM") return offset_text(offset, true).substr(4, 2);
  if (key == "TZ" && (zone.empty() || zone == "UTC")) return piece.cased(zone);
  if (const auto number = key.empty() ? std::nullopt : calendar_number(key, day))
    return number_text(piece, *number);
  return clock_text(piece, time);
}

// Gathers what the pieces of a pattern find in a text.
class MomentReader {
 public:
  explicit MomentReader(std::string_view text) : whole_(text), rest_(text) {}

  Status read(const Piece& piece, bool touches_next) {
    const std::string_view key = piece.key;
    if (key.empty()) {
      const bool is_separator = std::isalnum(static_cast<uint8_t>(piece.text[0])) == 0;
      const bool is_sign = rest_.starts_with('+') || rest_.starts_with('-');
      if (!rest_.empty() && (!is_separator || std::isalnum(static_cast<uint8_t>(rest_[0])) == 0)) {
        last_sign_ = is_sign ? rest_[0] : '+';
        rest_.remove_prefix(1);
      }
      return {};
    }
    rest_ = trim(rest_);
    if (rest_.empty()) return {};
    if (key.starts_with("MON")) return word(kMonths, key == "MON", date_.month);
    if (int ignored = 0; key == "DAY" || key == "DY") return word(kWeekdays, key == "DY", ignored);
    if (constexpr std::string_view kHalves[] = {"am", "pm"}; key == "AM" || key == "PM")
      return word(kHalves, false, half_);
    return number(piece, touches_next);
  }

  [[nodiscard]] Result<Instant> moment(std::string_view zone) const {
    const std::optional<Day> day = to_day(date_);
    const bool is_of_twelve = counts_to_twelve_ || half_ != 0;
    if (!day || hour_ > (is_of_twelve ? 12 : 23) || minute_ > 59 || second_ > 59) return misfit();
    const int hour = is_of_twelve ? hour_ % 12 + (half_ == 2 ? 12 : 0) : hour_;
    const Instant local = start_of(*day + year_day_ - 1) + hour * kHour + minute_ * kMinute +
                          second_ * kSecond + fraction_;
    if (zone.empty()) return local;
    return offset_ ? local - *offset_ : TRY(Zone::find(zone)).rules.instant_at(local);
  }

 private:
  [[nodiscard]] std::unexpected<Error> misfit() const {
    return fault(sqlstate::kBadMoment, in_quotes(whole_) + " does not fit its pattern");
  }

  Status word(std::span<const std::string_view> words, bool is_short, int& position) {
    for (position = 1; const std::string_view one : words) {
      const std::string_view spelled = is_short ? one.substr(0, 3) : one;
      if (ascii_upper(rest_.substr(0, spelled.size())) == ascii_upper(spelled))
        return rest_.remove_prefix(spelled.size()), Status();
      ++position;
    }
    return misfit();
  }

  Status number(const Piece& piece, bool touches_next) {
    const std::string_view key = piece.key;
    if (key == "TZH" && (rest_[0] == '+' || rest_[0] == '-')) {
      last_sign_ = rest_[0];
      rest_.remove_prefix(1);
    }
    const size_t width = key == "YYYY" ? 4 : key == "US" ? 6 : key == "MS" || key == "DDD" ? 3 : 2;
    const size_t size = std::min({rest_.find_first_not_of("0123456789"), rest_.size(),
                                  touches_next && !piece.is_bare ? width : 9});
    if (size == 0) return misfit();
    std::string digits(rest_.substr(0, size));
    rest_.remove_prefix(std::min(size + piece.ordinal.size(), rest_.size()));
    const auto value = static_cast<int>(*parse_integer(digits));
    const std::pair<std::string_view, int*> plain[] = {
        {"YYYY", &date_.year}, {"MM", &date_.month}, {"DD", &date_.day},
        {"DDD", &year_day_},   {"HH24", &hour_},     {"HH12", &hour_},
        {"HH", &hour_},        {"MI", &minute_},     {"SS", &second_}};
    counts_to_twelve_ |= key == "HH" || key == "HH12";
    for (const auto& [name, field] : plain) {
      if (name == key) return *field = value, Status();
    }
    const int sign = last_sign_ == '-' ? -1 : 1;
    if (key == "YY") {
      date_.year = size > 2 ? value : value + (value < 70 ? 2000 : 1900);
    } else if ((key == "MS" || key == "US") && size <= width) {
      digits.resize(6, '0');
      fraction_ += *parse_integer(digits);
    } else if (key == "TZH" || key == "TZM") {
      offset_ = key == "TZH" ? sign * (value * kHour)
                             : offset_.value_or(0) + (is_west_ ? -1 : 1) * (value * kMinute);
      is_west_ = sign < 0;
    } else {
      return unsupported(fmt::format("reading by the pattern {}", in_quotes(piece.text)));
    }
    return {};
  }

  std::string_view whole_, rest_;
  Date date_{0, 1, 1};
  int year_day_ = 1, hour_ = 0, minute_ = 0, second_ = 0;
  int half_ = 0;  // It is 1 for AM and 2 for PM.
  bool counts_to_twelve_ = false;
  Duration fraction_ = 0;
  std::optional<Duration> offset_;
  char last_sign_ = '+';
  bool is_west_ = false;
};

}  // namespace

Result<std::string> moment_to_char(Instant time, std::string_view pattern, std::string_view zone) {
  if (time < start_of(*to_day({1, 1, 2})) || time > start_of(*to_day({9999, 12, 30})))
    return unsupported("to_char outside the years 1 to 9999");
  const Duration offset = zone.empty() ? 0 : TRY(Zone::find(zone)).rules.offset_at(time);
  std::string text;
  for (const Piece& piece : pieces_of(pattern))
    text += TRY(moment_text(piece, time + offset, offset, zone));
  return text;
}

Result<std::string> interval_to_char(duck::Interval interval, std::string_view pattern) {
  if (interval.months < 0 || interval.days < 0 || interval.microseconds < 0)
    return unsupported("to_char of a negative interval");
  std::string text;
  for (const Piece& piece : pieces_of(pattern)) {
    text += piece.key == "DD"     ? number_text(piece, {interval.days, 2})
            : piece.key == "MM"   ? number_text(piece, {interval.months % 12, 2})
            : piece.key == "YYYY" ? number_text(piece, {interval.months / 12, 4})
                                  : TRY(clock_text(piece, interval.microseconds));
  }
  return text;
}

Result<Instant> moment_from_char(std::string_view text, std::string_view pattern,
                                 std::string_view zone) {
  MomentReader reader(text);
  const std::vector<Piece>& pieces = pieces_of(pattern);
  for (size_t i = 0; i < pieces.size(); ++i)
    TRY(reader.read(pieces[i], i + 1 < pieces.size() && !pieces[i + 1].key.empty()));
  return reader.moment(zone);
}

}  // namespace varve::pg
