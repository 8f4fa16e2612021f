// What passes between a split load (split.h) and the task that has one range of its keys.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/evidence.h"
#include "history/load/commit.h"
#include "history/load/guard.h"
#include "history/load/key_range.h"

namespace varve::history {

using EvidenceByFile = std::map<std::string, formats::FileEvidence>;

struct Terms {
  KeyRange range;
  Instant last_load = 0;  // That the table must be at.
  Instant system_time = 0;
  std::vector<Instant> deliveries;  // To take.
  uint64_t index = 0;               // The owner that the range's cached index must have.

  // Where an earlier round's tasks differed: what each file shows, and the columns' ids.
  EvidenceByFile evidence;
  std::vector<Shape> shapes;

  [[nodiscard]] std::string to_json() const;
  static Result<Terms> from_json(std::string_view text);
};

// What a task found out, beside the load that it prepared.
struct Findings {
  std::map<Instant, Tally> tallies;  // Of each delivery that it took, with no guard.
  EvidenceByFile evidence;
  uint64_t index = 0;  // The owner that it gave its cached index.
  PreparedLoad load;

  [[nodiscard]] std::string to_json() const;
  static Result<Findings> from_json(std::string_view text);
};

struct Share {
  Terms terms;
  Findings findings;
};

}  // namespace varve::history
