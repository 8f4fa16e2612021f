// Holding the SQL in a table's settings against the table's columns.
#pragma once

#include <vector>

#include "history/identity.h"
#include "history/load/rules.h"
#include "history/table.h"

namespace varve::history {

// A usage error if a rule names a column by a former name. No file has that name any more, so the
// rule would see NULL in every record.
Status check_present_names(const Rules& rules, const ColumnLives& columns,
                           const config::Table& settings);

// Does without a delivery what a load does with one, and fails as that would; and looks for
// `owner_column`. Returns a warning for
// each name that no column has yet, where the table takes new columns as they come.
Result<std::vector<Error>> bind_rules(const Table& table, const config::Table& settings);

}  // namespace varve::history
