// Doing what `put` does for each file of a table's source that is new or has changed.
#pragma once

#include <span>

#include "table/workspace.h"
#include "varve/pull.h"

namespace varve::pull {

// Pulls those of the tables that have a source. One table's failure does not hold up the others.
PullReport pull_tables(const table::Workspace& workspace,
                       std::span<const config::Table* const> tables, bool plan);

}  // namespace varve::pull
