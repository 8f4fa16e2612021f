#include "delta/actions.h"

#include "base/text.h"

namespace varve::delta {

std::optional<Duration> Metadata::interval(const std::string& property) const {
  constexpr std::pair<std::string_view, const char*> kUnits[] = {
      {"second", "s"}, {"minute", "m"}, {"hour", "h"}, {"day", "d"}, {"week", "w"}};
  const auto found = configuration.find(property);
  const std::string text = found == configuration.end() ? "" : ascii_lower(trim(found->second));
  const std::vector<std::string_view> words = split(text, ' ');
  for (const auto& [unit, letter] : kUnits) {
    if (words.size() >= 2 && words.back().starts_with(unit))
      return parse_duration(std::string(words[words.size() - 2]) + letter);
  }
  return {};
}

}  // namespace varve::delta
