#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace varve {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::ranges::iota(costs, 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({replace, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c + ('a' - 'A'));
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != text.npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < items.size(); ++i) joined.append(i > 0 ? separator : "").append(items[i]);
  return joined;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return {};
  return value;
}

std::optional<uint64_t> parse_bytes(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_integer(text.substr(0, digits));
  if (!count) return {};
  const std::string unit = ascii_lower(trim(text.substr(digits)));
  if (unit.empty() || unit == "b") return *count;
  const size_t power = std::string_view("kmgt").find(unit[0]) + 1;
  const std::string rest = unit.substr(1);
  if (power == 0 || !(rest.empty() || rest == "b" || rest == "ib")) return {};
  if (*count >> (63 - 10 * power) != 0) return {};
  return static_cast<uint64_t>(*count) << (10 * power);
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
  std::optional<std::string> best;
  size_t least = std::min(std::max<size_t>(2, word.size() / 3) + 1, word.size());
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(ascii_lower(word), ascii_lower(candidate));
    if (distance >= least) continue;
    least = distance;
    best = candidate;
  }
  return best;
}

std::string quoted_list(std::vector<std::string> names) {
  constexpr size_t kShown = 6;
  const size_t more = names.size() - std::min(names.size(), kShown);
  names.resize(names.size() - more);
  for (std::string& name : names) name = in_quotes(name);
  return join(names) + (more != 0 ? " and " + std::to_string(more) + " more" : "");
}

std::string suggest(std::string_view word, std::span<const std::string> candidates,
                    std::string_view otherwise) {
  const auto close = nearest(word, candidates);
  return close ? "did you mean " + in_quotes(*close) + "?" : std::string(otherwise);
}

std::string format_count(uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGTPE";
  for (; size >= 1000; units.remove_prefix(1)) size /= 1000;
  return fmt::format("{:.1f} {}B", size, units.front());
}

std::string counted(uint64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  const bool ies = noun.ends_with("ry");
  return fmt::format("{} {}{}", format_count(count), noun.substr(0, noun.size() - (ies ? 1 : 0)),
                     ies ? "ies" : "s");
}

}  // namespace varve
