// What the last run found that is not history: a cache, which the next run makes again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "table/ledger.h"

namespace varve::table {

struct Refusal {
  Instant delivery = 0;             // It is the delivery's valid time.
  std::vector<std::string> files;   // These are the delivery's authoritative files.
  Error error;                      // It is the delivery's first fault.
  std::vector<Error> further;       // These are its other faults.
  std::vector<GuardResult> guards;  // It is empty unless the delivery got as far as the guards.
};

struct Notes {
  std::vector<Refusal> refusals;

  // It lists the files that were touched but still hold the bytes that the ledger knows, mapping
  // each name to "stamp checksum".
  std::map<std::string, std::string> unchanged;
};

std::string notes_key(const Table& table);

// Returns empty notes if they are missing or damaged.
Result<Notes> read_notes(const Table& table);

// Writes only if `notes` differ from `before`.
Status save_notes(const Table& table, const Notes& notes, const Notes& before);

}  // namespace varve::table
