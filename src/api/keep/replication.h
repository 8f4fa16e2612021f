// Replicating tables, as every call that commits does at its end.
#pragma once

#include <span>
#include <vector>

#include "api/state.h"
#include "replica/replicate.h"

namespace varve::api {

// Updates one replica of a table whose files in the lake are `raw`. A renamed table is taken over
// first, so that the replica has it under its new name alone.
Result<replica::Copied> replicate_table(const table::Workspace& workspace,
                                        const config::Table& table, std::span<const lake::File> raw,
                                        replica::Ledgers& ledgers, const table::Replica& replica);

// Updates the replicas of these tables, or of all. A failure is only a warning, since the commits
// stand and `varve status` shows the lag. It costs nothing in a project without replicas.
std::vector<ReplicaCopy> replicate_after_commit(const State& project,
                                                std::span<const std::string> tables);

}  // namespace varve::api
