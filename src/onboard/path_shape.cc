#include "onboard/path_shape.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "config/name_pattern.h"
#include "formats/format.h"

namespace varve::onboard {
namespace {

bool is_ascii_letter(char c) { return (c & 0x80) == 0 && is_letter(c); }

std::string_view run_of(std::string_view text, const auto& belongs) {
  return text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
}

// Returns the hash or UUID that starts the text, if one does.
std::string_view hash_at(std::string_view text) {
  static const RE2 kUuid("(?i)^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", RE2::Latin1);
  static const RE2 kHash("(?i)[0-9a-f]{6,}", RE2::Latin1);
  static const RE2 kMixed(R"((?i)\d[a-f]+\d|[a-f]\d+[a-f])", RE2::Latin1);
  static const RE2 kDate(R"((?i)\d*(?:dec|feb)\d*|[a-f]*(?:19|20)\d\d[01]\d[0-3]\d(?:[a-f]\d?)?)",
                         RE2::Latin1);
  if (std::string_view uuid; RE2::PartialMatch(text, kUuid, &uuid)) return uuid;
  const auto word = run_of(text, [](char c) { return is_ascii_letter(c) || is_digit(c); });
  const bool is_hash = RE2::FullMatch(word, kHash) && RE2::PartialMatch(word, kMixed) &&
                       !RE2::FullMatch(word, kDate);
  return is_hash ? word : "";
}

// A number takes an ordinal's ending along, as in "March 4th".
std::string_view number_at(std::string_view text) {
  constexpr std::string_view kEndings[] = {"st", "nd", "rd", "th"};
  const std::string_view digits = run_of(text, is_digit);
  const std::string_view next = run_of(text.substr(digits.size()), is_letter);
  const bool is_ordinal = digits.size() <= 2 && std::ranges::contains(kEndings, next);
  return text.substr(0, digits.size() + (is_ordinal ? next.size() : 0));
}

}  // namespace

PathShape PathShape::of(std::string path) {
  constexpr std::ptrdiff_t kDigitsOfYear = 4;
  PathShape shape{.path = std::move(path), .gaps = {""}};
  std::string_view rest = shape.path;
  // In "prices.04Mar2024" the last part is the date.
  if (const std::string suffix = formats::suffix_of(rest);
      !suffix.empty() && std::ranges::count_if(suffix, is_digit) < kDigitsOfYear) {
    shape.suffix = rest.substr(rest.size() - suffix.size() - 1);
    rest.remove_suffix(shape.suffix.size());
  }
  const auto take = [&](Slot::Kind kind, std::string_view text) {
    shape.slots.push_back({kind, std::string(text)});
    shape.gaps.emplace_back();
    rest.remove_prefix(text.size());
  };
  for (bool starts_word = true; !rest.empty();) {
    const std::string_view word = run_of(rest, is_ascii_letter);
    const bool is_of_word = !word.empty() || is_digit(rest[0]);
    if (const auto hash = starts_word && is_of_word ? hash_at(rest) : ""; !hash.empty()) {
      take(Slot::Token, hash);
    } else if (is_digit(rest[0])) {
      take(Slot::Number, number_at(rest));
    } else if (config::month_named(word)) {
      take(Slot::Month, word);
    } else if (config::is_weekday(word)) {
      take(Slot::Token, word);
    } else {
      const size_t size = std::max<size_t>(word.size(), 1);
      shape.gaps.back() += rest.substr(0, size);
      rest.remove_prefix(size);
    }
    starts_word = !is_of_word;
  }
  return shape;
}

std::string PathShape::outline() const { return join(gaps, "\n") + "\t" + suffix; }

std::string PathShape::text(size_t first, size_t count) const {
  std::string text = slots[first].text;
  for (size_t i = first + 1; i < first + count; ++i) text += gaps[i] + slots[i].text;
  return text;
}

}  // namespace varve::onboard
