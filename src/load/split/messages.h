// What passes between a split load (split.h) and the task that has one range of its keys.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/values/evidence.h"
#include "load/commit.h"
#include "load/guard.h"
#include "load/key_range.h"

namespace varve::load {

using EvidenceByFile = std::map<std::string, formats::FileEvidence>;

struct RangeRequest {
  KeyRange range;
  Instant last_load = 0;  // The table's last load must have this system time.
  Instant system_time = 0;
  std::vector<Instant> deliveries;  // These are the valid times of the deliveries to take.
  uint64_t index = 0;               // The range's cached index is used only if it has this owner.

  // If the tasks of an earlier round disagreed, these two settle each file's evidence and the
  // columns' ids.
  EvidenceByFile evidence;
  std::vector<table::SchemaVersion> schemas;

  [[nodiscard]] std::string to_json() const;
  static Result<RangeRequest> from_json(std::string_view text);
};

// What a task found out, beside the load that it prepared.
struct RangeResult {
  // It has the counts of each delivery that the task took. The task applies no guard.
  std::map<Instant, RowCounts> counts_by_delivery;
  EvidenceByFile evidence;
  uint64_t index = 0;  // It is the owner that the task gave its cached index.
  PreparedLoad load;

  [[nodiscard]] std::string to_json() const;
  static Result<RangeResult> from_json(std::string_view text);
};

struct RangeTask {
  RangeRequest range_request;
  RangeResult range_result;
};

}  // namespace varve::load
