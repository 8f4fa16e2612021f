// A task is one manifest line, shard or scan segment, with its own progress.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace varve::tasks {

enum class State : uint8_t { Pending, Running, Completed, Errored };

std::string_view state_name(State state);  // Returns "PENDING", and so on.
std::optional<State> parse_state(std::string_view name);

struct Progress {
  State state = State::Pending;
  uint32_t attempts = 0;
  uint64_t records = 0;  // It counts the records that have landed.
  uint64_t skipped = 0;
  uint64_t errors = 0;  // It counts the error records.
  uint64_t bytes = 0;   // It counts the bytes read from the source.

  // It says where to resume, as the connector spells it. All before it has landed, and nothing
  // after.
  std::string checkpoint;

  std::string error_code;  // These two describe the last failure, if there was one.
  std::string error;
  std::string worker;           // It names the worker that runs the task, while it is Running.
  std::optional<Duration> lag;  // The task was this far behind its stream at `updated`.
  Instant updated = 0;

  // These two set and read `error_code` and `error`. The failure's message has its place in it.
  void note_failure(const Error& failure);
  [[nodiscard]] Error last_failure() const;
};

struct Task : Progress {
  std::string id;  // It is unique in its dataset. A manifest line is one example.
};

}  // namespace varve::tasks
