// The upkeep that follows a load by itself.
#pragma once

#include "history/table.h"
#include "history/workspace.h"

namespace varve::history {

// Compacts if enough has built up. If it has, or the table has `retain`, then at most once a day
// applies that and cleans up. Makes no call to the store when nothing is due. After a failure the
// table is as good as before.
Status upkeep_if_due(const Workspace& workspace, const config::Table& settings, Table& table);

}  // namespace varve::history
