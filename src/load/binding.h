// Checking the SQL in a table's settings against the table's columns.
#pragma once

#include <vector>

#include "load/rules.h"
#include "table/identity.h"
#include "table/table.h"

namespace varve::load {

// Fails with a usage error if a rule names a column by a former name. No file has that name any
// more, so the rule would see NULL in every record.
Status check_present_names(const Rules& rules, const table::ColumnLives& columns,
                           const config::Table& settings);

// Checks the rules and the guards as a load would, but without a delivery, and checks that
// `owner_column` exists. If the table takes new columns as they come, a name that no column has yet
// is returned as a warning.
Result<std::vector<Error>> bind_rules(const table::Table& table, const config::Table& settings);

}  // namespace varve::load
