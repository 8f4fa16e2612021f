// Removing one entity from all of a table's history, down to the bytes; and letting it load again.
#pragma once

#include <string>
#include <vector>

#include "table/entity.h"
#include "table/workspace.h"

namespace varve::maintain {

struct Erasure {
  config::Named<std::string> key;
  std::string reason;
  bool plan = false;
};

struct Erased {
  uint64_t versions = 0;  // It counts beliefs, including those since withdrawn.
  uint64_t events = 0;
  uint64_t error_records = 0;
  Hash128 digest{};                   // The ledger knows the entity by this.
  Instant system_time = 0;            // It is the time of the commit that erased the entity.
  std::vector<std::string> replicas;  // These are the replicas that the entity is gone from.

  // These say why the entity may still exist somewhere. Erasing it again finishes the work.
  std::vector<Error> unfinished;
};

// Commits a load that rewrites the files which hold the entity, and bars it from loading again.
// Then deletes every file that the table no longer names and its caches, and does the same in each
// replica. A query that is running may fail. Commits nothing if there is nothing left to erase.
Result<Erased> erase(const table::Workspace& workspace, const config::Table& settings,
                     const Erasure& job);

// Carries out in `table` the erasures that a separate history (takeover.h) has and it does not.
Status inherit_erasures(const table::Workspace& workspace, const config::Table& settings,
                        const table::Table& separate, table::Table& table);

struct Lifted {
  Hash128 digest{};
  Instant erased_at = 0;
  Instant system_time = 0;  // It is 0 for a plan.
};

// Commits a load after which the entity's records are no longer held back. It brings no row back.
// Fails with `not-erased` if no erasure stands for this key.
Result<Lifted> lift(const table::Workspace& workspace, const config::Table& settings,
                    const Erasure& job);

}  // namespace varve::maintain
