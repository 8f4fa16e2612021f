// Finding the dates in exports' paths, and the patterns that the paths follow.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/name_pattern.h"
#include "onboard/proposal.h"

namespace varve::onboard {

// The files whose paths differ only in their dates, and in what else varies within one table.
struct Series {
  // Its pattern is these three. The head ends with the date and time, and the suffix has its dot.
  std::string head, tail, suffix;
  // These are the fixed words of the head and of the tail, in lower case.
  std::vector<std::string> head_words, tail_words;
  bool is_revision = false;  // The tail says something like "v2" or "corrected".

  std::vector<std::string> paths;
  std::set<Day> days;
  std::vector<Setting> notes;  // Each tells of a choice that could be wrong.

  [[nodiscard]] std::string pattern() const { return head + tail + suffix; }
};

// A path with no date is in no series. A year of two digits is not taken to be after `today`'s
// next.
std::vector<Series> find_series(std::span<const std::string> paths, Day today);

// Returns the runs of letters and digits, in lower case.
std::vector<std::string> words_of(std::string_view text);

}  // namespace varve::onboard
