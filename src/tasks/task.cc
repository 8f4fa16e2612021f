#include "tasks/task.h"

#include <algorithm>
#include <array>

namespace varve::tasks {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"PENDING", "RUNNING", "COMPLETED", "ERRORED"};

}  // namespace

std::string_view state_name(State state) { return kNames[static_cast<size_t>(state)]; }

std::optional<State> parse_state(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<State>(found - kNames.begin());
}

}  // namespace varve::tasks
