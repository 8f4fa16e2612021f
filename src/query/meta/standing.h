// Where each file that a ledger names stands now.
#pragma once

#include <map>
#include <span>
#include <string>

#include "history/ledger.h"

namespace varve::query {

struct Standing {
  enum State : uint8_t { Loaded, Superseded, Withdrawn };

  State state = Loaded;
  const history::LedgerEntry* entry = nullptr;  // The last that loaded or withdrew it.
  Instant read_at = kForever;                   // The first load of these bytes since a rebuild.

  // Whether what a load at `time` found in the file is still part of the history.
  [[nodiscard]] bool holds_since(Instant time) const { return state == Loaded && time >= read_at; }
};

// By the file's name. They point into `ledger`.
std::map<std::string, Standing> standings_of(std::span<const history::LedgerEntry> ledger);

}  // namespace varve::query
