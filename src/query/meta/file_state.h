// Where each file that a ledger names stands now.
#pragma once

#include <map>
#include <span>
#include <string>

#include "table/ledger.h"

namespace varve::query {

struct FileState {
  enum State : uint8_t { Loaded, Superseded, Withdrawn };

  State state = Loaded;
  // It is the last entry that loaded or withdrew the file.
  const table::LedgerEntry* entry = nullptr;
  Instant read_at = kForever;  // It is the first load of these bytes since a rebuild.

  // Tells whether what a load at `time` found in the file is still part of the history.
  [[nodiscard]] bool holds_since(Instant time) const { return state == Loaded && time >= read_at; }
};

// Returns each file's state, by its name. The states point into `ledger`.
std::map<std::string, FileState> file_states_of(std::span<const table::LedgerEntry> ledger);

}  // namespace varve::query
