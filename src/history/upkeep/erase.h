// Removing one entity from all of a table's history, down to the bytes; and letting it load again.
#pragma once

#include <string>
#include <vector>

#include "history/upkeep/entity.h"
#include "history/workspace.h"

namespace varve::history {

struct Erasure {
  config::Named<std::string> key;
  std::string reason;
  bool plan = false;
};

struct Erased {
  uint64_t versions = 0;  // Beliefs, counting those since withdrawn.
  uint64_t events = 0;
  uint64_t error_records = 0;
  Hash128 digest{};                   // What the ledger knows the entity by.
  Instant system_time = 0;            // Of the commit that erased it.
  std::vector<std::string> replicas;  // Those that it is gone from.

  // Why it may not be gone from somewhere yet. Erasing it again finishes the work.
  std::vector<Error> unfinished;
};

// Commits a load that rewrites the files which hold the entity, and bars it from loading again.
// Then deletes every file that the table no longer names and its caches, and does the same in each
// replica. A query that is running may fail. Commits nothing if there is nothing left to erase.
Result<Erased> erase(const Workspace& workspace, const config::Table& settings, const Erasure& job);

// Carries out in `table` the erasures of a separate history (upkeep/takeover.h) that it has not
// heard of.
Status inherit_erasures(const Workspace& workspace, const config::Table& settings,
                        const Table& separate, Table& table);

struct Lifted {
  Hash128 digest{};
  Instant erased_at = 0;
  Instant system_time = 0;  // 0 for a plan.
};

// Commits a load after which the entity's records are no longer held back. It brings no row back.
// Fails with `not-erased` if no erasure stands for this key.
Result<Lifted> lift(const Workspace& workspace, const config::Table& settings, const Erasure& job);

}  // namespace varve::history
