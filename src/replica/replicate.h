// Keeping replicas of a table's history and raw files, and getting them back from one.
#pragma once

#include <optional>
#include <span>

#include "replica/ingested.h"
#include "replica/mirror.h"
#include "table/raw_files.h"
#include "table/workspace.h"

namespace varve::replica {

// Returns the replicas that the table's `regions` allow.
std::vector<const table::Replica*> replicas_for(const table::Workspace& workspace,
                                                const config::Table& table);

// Copies a table's raw files and history to a replica. The raw files go first, so that a replica
// has the files of every load that it has. `raw` is the table's files in the lake. A replica keeps
// the raw files that leave the lake. The key of the hash mask is copied with any table. A renamed
// table must have been taken over first. `ledgers` are the primary's.
Result<Copied> replicate(const table::Workspace& workspace, const config::Table& table,
                         std::span<const lake::File> raw, Ledgers& ledgers,
                         const table::Replica& replica);

// Copies the task ledgers of a table's datasets, with the files that they landed. It returns the
// raw files that the replica may now have, or nothing if no dataset feeds the table.
Result<std::optional<std::vector<lake::File>>> replicate_ingested(const table::Workspace& workspace,
                                                                  const config::Table& table,
                                                                  Ledgers& ledgers,
                                                                  const table::Replica& replica,
                                                                  Copied& copied);

// Copies a table back from a replica. It overwrites nothing, and leaves archived files out of the
// lake. `ledgers` are the replica's.
Result<Copied> restore(const table::Workspace& workspace, const config::Table& table,
                       Ledgers& ledgers, const table::Replica& replica);

// What losing the primary now would lose.
struct Lag {
  uint64_t commits = 0;
  uint64_t raw_files = 0;
  uint64_t raw_bytes = 0;
  // It is when the oldest of them was written, and is empty if there is no lag.
  std::optional<Instant> since;
};

// Measures how far a replica is behind, and changes nothing. It fails if the replica is out of
// reach or has diverged.
Result<Lag> replica_lag(const table::Table& primary, std::span<const lake::File> raw,
                        const table::Replica& replica);

}  // namespace varve::replica
