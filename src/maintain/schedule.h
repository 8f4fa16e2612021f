// The upkeep that runs automatically after a load.
#pragma once

#include "table/table.h"
#include "table/workspace.h"

namespace varve::maintain {

// Compacts the table if enough has built up. If it did, or if the table has `retain`, it also
// applies retention and cleans up, at most once a day. It skips a table that has only a few
// commits, and makes no call to the store when nothing is due. A failure leaves the table sound.
Status upkeep_if_due(const table::Workspace& workspace, const config::Table& settings,
                     table::Table& table);

}  // namespace varve::maintain
