// Keeping replicas of a table's history and raw files, and getting them back from one.
#pragma once

#include <optional>
#include <span>

#include "history/upkeep/mirror.h"
#include "history/upkeep/raw_files.h"
#include "history/workspace.h"

namespace varve::history {

Result<std::vector<Replica>> open_replicas(const config::Config& config);

// The replicas that the table's `regions` allow.
std::vector<const Replica*> replicas_for(const Workspace& workspace, const config::Table& table);

// The raw files go first, so that a replica has the files of every load that it has. `raw` is the
// table's files in the lake. A replica keeps the raw files that leave the lake. The key of the hash
// mask goes along with any table.
Result<Copied> replicate(const Workspace& workspace, const config::Table& table,
                         std::span<const lake::File> raw, const Replica& replica);

// The reverse. It overwrites nothing, and leaves archived files out of the lake.
Result<Copied> restore(const Workspace& workspace, const config::Table& table,
                       const Replica& replica);

// What losing the primary now would lose.
struct Lag {
  uint64_t commits = 0;
  uint64_t raw_files = 0;
  uint64_t raw_bytes = 0;
  std::optional<Instant> since;  // When the oldest of them was written. Nothing if there is no lag.
};

// Changes nothing. Fails if the replica is out of reach or has diverged.
Result<Lag> replica_lag(const Table& primary, std::span<const lake::File> raw,
                        const Replica& replica);

}  // namespace varve::history
