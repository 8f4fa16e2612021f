// The parts of the account of a project's status. To add one, list its function in status.cc.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "api/state.h"

namespace varve::api {

struct StatusPart {
  std::string name;  // This is its member in the JSON. It is empty if the part has nothing to show.
  std::string json;
  std::vector<std::string> lines;  // These need not be printable yet.
  bool alarming = false;           // This decides unless the troubles to fail on are named.
  std::set<std::string> troubles;  // They are as --fail-on names them.
};

// Shows each table's deliveries. It is alarming if one is overdue.
Result<StatusPart> tables_status(const State& project, std::span<const std::string> names);

// Shows each replica's lag, which is the data at risk. It is alarming if a replica is out of reach
// or has diverged.
Result<StatusPart> replicas_status(const State& project, std::span<const std::string> names);

// Shows whether each [[publish]] place has its table's last load. It is alarming if one is out of
// reach, or would be refused.
Result<StatusPart> published_status(const State& project, std::span<const std::string> names);

// Shows how far each continuous dataset is behind its source.
Result<StatusPart> streams_status(const State& project, std::span<const std::string> names);

// Shows the datasets that have failed tasks.
Result<StatusPart> failed_tasks_status(const State& project, std::span<const std::string> names);

}  // namespace varve::api
