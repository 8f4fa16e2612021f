// A task is one manifest line, shard or scan segment, with its own progress.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace varve::tasks {

enum class State : uint8_t { Pending, Running, Completed, Errored };

std::string_view state_name(State state);  // PENDING, and so on.
std::optional<State> parse_state(std::string_view name);

struct Progress {
  State state = State::Pending;
  uint32_t attempts = 0;
  uint64_t records = 0;  // Landed.
  uint64_t skipped = 0;
  uint64_t errors = 0;  // Error records.
  uint64_t bytes = 0;   // Read from the source.

  // Where to go on from, as the connector spells it. All before it has landed, and nothing after.
  std::string checkpoint;

  std::string error_code;  // Of the last failure, if there was one.
  std::string error;
  std::string worker;           // Who runs it, while it is Running.
  std::optional<Duration> lag;  // How far behind its stream it was at `updated`.
  Instant updated = 0;
};

struct Task : Progress {
  std::string id;  // Unique in its dataset, such as the manifest line.
};

}  // namespace varve::tasks
