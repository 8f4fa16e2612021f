// The `name` of a pull: strptime's directives and `*`, which say what day a source's file is for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace varve::config {

struct NamedTime {
  std::optional<Day> day;  // It is empty if the pattern has no date.
  // It is the time of day, or the part's number as seconds, if the pattern has either.
  std::optional<Duration> part;

  bool operator==(const NamedTime&) const = default;
};

class NamePattern {
 public:
  static Result<NamePattern> parse(std::string_view text);

  // Returns a pattern's text that matches only `text`.
  static std::string literal(std::string_view text);

  // Matches the whole of a path. A `*` takes as little as it can, and never a `/`. It returns
  // nothing for a date that does not exist, or if a directive stands twice with two values.
  [[nodiscard]] std::optional<NamedTime> match(std::string_view path) const;

  // Tells whether a file under this folder, whose path ends in `/`, could match.
  [[nodiscard]] bool leads_into(std::string_view folder) const;

 private:
  struct Piece {
    char directive = 0;  // It is 0 for a character that stands for itself, and '*' for any text.
    char character = 0;
    bool is_padded = false;  // It touches another number, so it must have all of its digits.
  };
  class Matcher;

  std::vector<Piece> pieces_;
};

// These read an English name, whole or cut to three letters, in any case.
std::optional<int> month_named(std::string_view word);
bool is_weekday(std::string_view word);

}  // namespace varve::config
