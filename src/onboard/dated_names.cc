#include "onboard/dated_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.h"
#include "onboard/date_readings.h"

namespace varve::onboard {
namespace {

using config::NamedTime;
using config::NamePattern;

constexpr std::string_view kRevisionWords[] = {
    "v",     "r",   "ver",   "version", "rev", "revised", "revision", "corrected", "correction",
    "final", "fix", "fixed", "amended", "new", "copy",    "updated",  "resent",    "restated"};
constexpr std::string_view kPartWords[] = {"part", "pt", "p", "chunk", "shard", "batch", "seq"};
// Times and the files of Spark have these words.
constexpr std::string_view kIdleWords[] = {"z", "utc", "gmt", "of", "c000", "snappy", "zstd"};

// Paths of one outline, and what has been settled about their slots.
struct Draft {
  std::vector<const PathShape*> paths;
  std::vector<NamedTime> times;
  std::vector<std::string> directives;  // That of a slot which is fixed text is empty.
  size_t date_first = 0, date_end = 0;  // These slots hold the date and time.
  bool has_part = false;
  std::vector<Setting> notes;

  void take(const Reading& reading) {
    std::ranges::copy(reading.directives, &directives[reading.first]);
  }

  [[nodiscard]] Draft only(const auto& keeps) const {
    Draft kept{{}, {}, directives, date_first, date_end, has_part, notes};
    for (size_t i = 0; i < paths.size(); ++i) {
      if (!keeps(i)) continue;
      kept.paths.push_back(paths[i]);
      kept.times.push_back(times[i]);
    }
    return kept;
  }
};

std::string day_text(const std::optional<NamedTime>& time) {
  return format_day(time.value_or(NamedTime()).day.value_or(0));
}

// Says so if the best reading is one that a person should look at.
std::optional<Setting> doubt_of(Shapes paths, std::span<const Reading> readings) {
  const Reading& best = readings[0];
  for (const Reading& rival : readings.subspan(1)) {
    if (rival.doubt != best.doubt || rival.fits() < best.fits() ||
        rival.directives.size() < best.directives.size())
      continue;
    const size_t i = std::ranges::mismatch(best.times, rival.times).in1 - best.times.begin();
    if (i == paths.size() || !best.times[i] || !rival.times[i]) continue;
    return Setting{
        fmt::format("It is a guess that {} is for {}, and not for {}: every name fits "
                    "both. If it is wrong, mend `name` before the first pull.",
                    in_quotes(paths[i]->path), day_text(best.times[i]), day_text(rival.times[i])),
        "", Setting::Warning};
  }
  if (best.doubt == Reading::Whole) return {};
  const size_t i =
      std::ranges::find_if(best.times, &std::optional<NamedTime>::has_value) - best.times.begin();
  // A year alone is often a date in a spelling that was not understood, such as a week.
  if (join(best.directives, "") == "%Y") {
    return Setting{fmt::format("Only a year was found in {}, so it is taken to be for {}. If the "
                               "name says more, mend `name` before the first pull.",
                               in_quotes(paths[i]->path), day_text(best.times[i])),
                   "", Setting::Warning};
  }
  return Setting{
      fmt::format("{} is taken to be for {}.", in_quotes(paths[i]->path), day_text(best.times[i]))};
}

// A path may give its date again, whole or in a folder for the year or month. Any other date in
// it, such as the end of a range, is passed over.
void settle_other_dates(Draft& draft, Day today) {
  const auto is_free = [&](size_t first, size_t end) {
    return std::ranges::all_of(std::span(draft.directives).subspan(first, end - first),
                               &std::string::empty);
  };
  const auto agrees = [&](const Reading& reading) {
    const std::string spelling = join(reading.directives, "");
    return !spelling.contains("%H") && !spelling.contains("%s") && !spelling.contains("%q") &&
           std::ranges::equal(reading.times, draft.times, [&](const auto& other, NamedTime own) {
             const size_t size = spelling.contains("%d") ? 10 : spelling == "%Y" ? 4 : 7;
             return day_text(other).substr(0, size) == day_text(own).substr(0, size);
           });
  };
  std::vector<Reading> readings = date_readings(draft.paths, today);
  std::erase_if(readings, [&](const Reading& one) { return one.fits() < draft.paths.size(); });
  std::ranges::stable_partition(
      readings, [&](const Reading& one) { return one.doubt == Reading::Whole && agrees(one); });
  for (Reading& reading : readings) {
    if (!is_free(reading.first, reading.end())) continue;
    if (!agrees(reading)) {
      if (reading.doubt != Reading::Whole) continue;
      std::ranges::fill(reading.directives, "*");
    }
    draft.take(reading);
  }
}

// What the paths have in one slot.
struct Values {
  std::set<std::string> texts;
  bool share_a_day = false;  // Some day, or some time of it, has more than one of them.
  bool recur = false;        // Most are there on more than one day.
  bool are_numbers = true;
  int64_t least = kForever, most = 0;
  size_t days = 0;

  Values(const Draft& draft, size_t slot) {
    std::map<std::pair<Day, Duration>, std::string> first_of;
    std::set<std::pair<Day, std::string>> daily;
    std::set<Day> all_days;
    for (size_t i = 0; i < draft.paths.size(); ++i) {
      const std::string& text = draft.paths[i]->slots[slot].text;
      const Day day = draft.times[i].day.value_or(0);
      texts.insert(text);
      daily.emplace(day, text);
      all_days.insert(day);
      share_a_day |=
          first_of.try_emplace({day, draft.times[i].part.value_or(0)}, text).first->second != text;
      const auto number = parse_integer(text);
      are_numbers = are_numbers && number;
      least = std::min(least, number.value_or(0));
      most = std::max(most, number.value_or(0));
    }
    days = all_days.size();
    recur = texts.size() * 3 <= daily.size() * 2;
  }
};

// Returns the slot's directive, which is empty if each of its values is another table's.
std::string directive_for(const Draft& draft, size_t slot) {
  constexpr int64_t kMostParts = 9999;
  const Values values(draft, slot);
  const PathShape& first = *draft.paths[0];
  const std::string& gap = first.gaps[slot];
  const std::vector<std::string> words = words_of(gap);
  const std::string word = words.empty() ? "" : words.back();
  const bool is_in_tail = slot >= draft.date_end;
  const bool is_of_word = !gap.empty() && is_letter(gap.back());
  const bool is_one = values.texts.size() == 1;

  if (std::ranges::any_of(draft.paths, [&](auto* p) { return p->slots[slot].kind == Slot::Token; }))
    return is_one && (values.recur || !is_in_tail) ? "" : "*";
  if (is_in_tail && (std::ranges::contains(kRevisionWords, word) || gap.ends_with('('))) return "*";
  if (values.are_numbers && !draft.has_part && values.most <= kMostParts) {
    const bool counts = values.share_a_day ? values.least <= 1 || !values.recur
                                           : is_one && (values.least <= 1 || values.days == 1);
    if (std::ranges::contains(kPartWords, word) || (is_in_tail && !is_of_word && counts))
      return "%N";
  }
  if (is_one) return values.days == 1 && is_in_tail && !is_of_word ? "*" : "";
  if (values.days == 1) return "";
  return values.recur && (values.share_a_day || is_of_word) ? "" : "*";
}

// Takes the words that name a table out of a path's fixed text.
std::vector<std::string> naming_words(std::string text, bool is_tail) {
  // The word before `=` names a folder's value, as in dt=2024-03-04.
  for (size_t end = 0; (end = text.find('=')) != std::string::npos;) {
    const size_t start = text.find_last_of("/ ", end) + 1;
    text.replace(start, end + 1 - start, " ");
  }
  std::vector<std::string> words = words_of(text);
  std::erase_if(words, [&](const std::string& word) {
    return word == "part" || (is_tail && (std::ranges::contains(kRevisionWords, word) ||
                                          std::ranges::contains(kPartWords, word) ||
                                          std::ranges::contains(kIdleWords, word)));
  });
  return words;
}

Series series_of(const Draft& draft) {
  const PathShape& first = *draft.paths[0];
  Series series{.suffix = NamePattern::literal(first.suffix), .notes = draft.notes};
  std::string head_text, tail_text;
  for (size_t i = 0; i < first.gaps.size(); ++i) {
    const bool is_in_tail = i >= draft.date_end;
    std::string& pattern = is_in_tail ? series.tail : series.head;
    std::string& text = is_in_tail ? tail_text : head_text;
    pattern += NamePattern::literal(first.gaps[i]);
    if (i <= draft.date_first || is_in_tail) text += first.gaps[i];
    if (i == first.slots.size()) break;
    const std::string& directive = draft.directives[i];
    pattern += directive.empty() ? first.slots[i].text : directive;
    text += directive.empty() ? first.slots[i].text : " ";
  }
  series.head_words = naming_words(head_text, false);
  series.tail_words = naming_words(tail_text, true);
  series.is_revision = tail_text.contains('(') ||
                       std::ranges::any_of(words_of(tail_text), [](const std::string& word) {
                         return std::ranges::contains(kRevisionWords, word);
                       });
  for (size_t i = 0; i < draft.paths.size(); ++i) {
    series.paths.push_back(draft.paths[i]->path);
    series.days.insert(draft.times[i].day.value_or(0));
  }
  return series;
}

// Settles the slots from `slot` on, and splits the draft wherever one tells tables apart.
void settle_slots(Draft draft, size_t slot, std::vector<Series>& found) {
  for (; slot < draft.directives.size(); ++slot) {
    if (!draft.directives[slot].empty()) continue;
    const std::string& directive = draft.directives[slot] = directive_for(draft, slot);
    if (directive == "%N") {
      draft.has_part = true;
      for (size_t i = 0; i < draft.paths.size(); ++i)
        draft.times[i].part = parse_integer(draft.paths[i]->slots[slot].text);
      draft.notes.push_back({fmt::format(
          "The {} in {} is taken to number the parts of a day. If a later file replaces an earlier "
          "one, write * for %N in `name`.",
          draft.paths[0]->slots[slot].text, in_quotes(draft.paths[0]->path))});
    }
    if (!directive.empty()) continue;
    for (const std::string& text : Values(draft, slot).texts) {
      const auto has_it = [&](size_t i) { return draft.paths[i]->slots[slot].text == text; };
      settle_slots(draft.only(has_it), slot + 1, found);
    }
    return;
  }
  found.push_back(series_of(draft));
}

// A few odd names, such as "px_11-07-24 (1).csv", are read as the many that start like them are.
// Returns false if there are none of those.
bool follow_precedent(const PathShape& path, std::span<const Series> found,
                      std::vector<Reading>& readings) {
  const auto has_precedent = [&](const Reading& reading) {
    std::string start;
    for (size_t i = 0; i < reading.end(); ++i) {
      start += NamePattern::literal(path.gaps[i]) +
               (i < reading.first ? path.slots[i].text : reading.directives[i - reading.first]);
    }
    return reading.fits() >= readings[0].fits() && reading.doubt <= readings[0].doubt &&
           std::ranges::contains(found, start, &Series::head);
  };
  const auto usual = std::ranges::find_if(readings, has_precedent);
  if (usual != readings.end()) std::ranges::iter_swap(usual, readings.begin());
  return usual != readings.end();
}

void add_series(std::vector<const PathShape*> paths, Day today, std::vector<Series>& found) {
  std::vector<Reading> readings = date_readings(paths, today);
  if (readings.empty()) return;
  const bool is_usual = follow_precedent(*paths[0], found, readings);
  const Reading& date = readings[0];
  Draft all{.paths = paths,
            .directives = std::vector<std::string>(paths[0]->slots.size()),
            .date_first = date.first,
            .date_end = date.end()};
  all.take(date);
  for (const auto& time : date.times) all.times.push_back(time.value_or(NamedTime()));
  if (const auto doubt = doubt_of(paths, readings); doubt && !is_usual) all.notes.push_back(*doubt);

  Draft draft = all.only([&](size_t i) { return date.times[i].has_value(); });
  draft.has_part = draft.times[0].part.has_value();
  settle_other_dates(draft, today);
  while (draft.date_end < draft.directives.size() && draft.directives[draft.date_end].contains('%'))
    ++draft.date_end;
  const auto time = draft.has_part ? std::nullopt : time_reading(draft.paths, draft.date_end);
  if (time && draft.directives[time->first].empty()) {
    draft.take(*time);
    draft.date_end = time->end();
    draft.has_part = true;
    for (size_t i = 0; i < draft.paths.size(); ++i)
      draft.times[i].part = time->times[i].value_or(NamedTime()).part;
  }
  settle_slots(std::move(draft), 0, found);

  // The others may be from before the sender changed its spelling. One that is as wide as those
  // that fit is a slip, such as 2024-02-30, and must not be read some other way.
  std::set<size_t> widths;
  const auto width = [&](const PathShape* path) { return path->slots[date.first].text.size(); };
  for (size_t i = 0; i < paths.size(); ++i) {
    if (date.times[i]) widths.insert(width(paths[i]));
  }
  std::erase_if(paths, [&](const PathShape* path) { return widths.contains(width(path)); });
  if (!paths.empty()) add_series(std::move(paths), today, found);
}

// A tail of random letters gives each file an outline of its own. Series with one head and suffix
// are one if they are each of a single day or have such a tail already, and never share a day.
void join_random_tails(std::vector<Series>& found) {
  std::map<std::string, std::vector<Series>> by_head;
  for (Series& series : found) by_head[series.head + "\n" + series.suffix].push_back(series);
  found.clear();
  for (auto& [head, alike] : by_head) {
    Series joined{.head = alike[0].head,
                  .tail = "*",
                  .suffix = alike[0].suffix,
                  .head_words = alike[0].head_words,
                  .notes = alike[0].notes};
    size_t days = 0;
    for (const Series& series : alike) {
      days += series.days.size();
      joined.days.insert_range(series.days);
      joined.paths.append_range(series.paths);
    }
    const auto is_random = [](const Series& series) {
      return !series.tail.contains('/') &&
             ((series.days.size() == 1 && !series.tail.empty()) || series.tail.contains('*'));
    };
    if (alike.size() > 1 && days == joined.days.size() && !joined.head_words.empty() &&
        std::ranges::all_of(alike, is_random)) {
      joined.notes.push_back(
          {fmt::format("{} and {} are taken to be files of one table.",
                       in_quotes(alike[0].paths[0]), in_quotes(alike[1].paths[0]))});
      alike = {std::move(joined)};
    }
    found.append_range(std::move(alike));
  }
}

}  // namespace

std::vector<Series> find_series(std::span<const std::string> paths, Day today) {
  std::vector<PathShape> shapes;
  shapes.reserve(paths.size());
  std::map<std::string, std::vector<const PathShape*>> by_outline;
  for (const std::string& path : paths) {
    const PathShape& shape = shapes.emplace_back(PathShape::of(path));
    by_outline[shape.outline()].push_back(&shape);
  }
  std::vector<Series> found;
  auto groups = std::ranges::to<std::vector>(std::views::values(by_outline));
  std::ranges::stable_sort(groups, std::greater(), std::ranges::size);
  for (auto& alike : groups) add_series(std::move(alike), today, found);
  join_random_tails(found);
  return found;
}

std::vector<std::string> words_of(std::string_view text) {
  std::string spaced = fold_case(text);
  std::ranges::replace_if(spaced, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace varve::onboard
