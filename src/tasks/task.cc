#include "tasks/task.h"

#include <algorithm>
#include <array>

namespace varve::tasks {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"PENDING", "RUNNING", "COMPLETED", "ERRORED"};
constexpr std::string_view kHint = "\nhint: ";

}  // namespace

std::string_view state_name(State state) { return kNames[static_cast<size_t>(state)]; }

std::optional<State> parse_state(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<State>(found - kNames.begin());
}

void Progress::note_failure(const Error& failure) {
  error_code = failure.code;
  error = failure.text();
  if (!failure.hint.empty()) error.append(kHint).append(failure.hint);
}

Error Progress::last_failure() const {
  const size_t hint = error.rfind(kHint);
  return data_error(error_code, error.substr(0, hint),
                    hint == std::string::npos ? "" : error.substr(hint + kHint.size()));
}

}  // namespace varve::tasks
