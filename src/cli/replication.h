// Replicating tables, as `varve replicate` does and `varve run` does at its end.
#pragma once

#include <span>
#include <vector>

#include "history/upkeep/mirror.h"
#include "history/workspace.h"

namespace varve::cli {

struct Replicated {
  config::TableName table;
  std::string replica;
  Result<history::Copied> copied;
};

// The tables named, or all. Says what it copies, and leaves the failures to the caller. A replica
// that is out of reach is tried for one table only.
Result<std::vector<Replicated>> replicate_tables(const history::Workspace& workspace,
                                                 std::span<const std::string> names);

// Failures are warnings: the loads stand, and `varve status` shows the lag. Free without replicas.
void replicate_after_run(const history::Workspace& workspace, std::span<const std::string> names);

// "2 commits and 5 files (1.2 MB)"
std::string describe(const history::Copied& copied);

}  // namespace varve::cli
