// What the last run found that is not history: a cache, which the next run makes again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "history/table.h"

namespace varve::history {

struct Refusal {
  Instant delivery = 0;            // Its valid time.
  std::vector<std::string> files;  // Its authoritative files.
  Error error;
};

struct Notes {
  std::vector<Refusal> refusals;

  // Files that were touched but hold the bytes that the ledger knows: name to "stamp checksum".
  std::map<std::string, std::string> unchanged;
};

// Empty if they are missing or damaged.
Result<Notes> read_notes(const Table& table);

// Writes only if `notes` differ from `before`.
Status save_notes(const Table& table, const Notes& notes, const Notes& before);

}  // namespace varve::history
