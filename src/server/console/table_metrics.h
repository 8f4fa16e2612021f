// The part of /metrics that is about the tables' loads and freshness.
#pragma once

#include <string>

#include "table/workspace.h"

namespace varve::server::console {

// Reads each table's ledger, and no row. It names no table unless the settings say so, since
// /metrics needs no log-in.
std::string table_metrics_text(const table::Workspace& workspace);

}  // namespace varve::server::console
