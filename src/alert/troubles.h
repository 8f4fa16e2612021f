// Finding a table's troubles, and putting them in words that hold no value from a row.
#pragma once

#include <vector>

#include "alert/book.h"
#include "table/table.h"
#include "table/workspace.h"

namespace varve::alert {

// Returns the deliveries that the table's last load refused.
Result<Finding> find_refusals(const table::Table& table);

// Returns the warnings and the restatements of the loads after `mark`, and the warnings that stand.
Result<std::vector<Finding>> find_in_loads(const config::Table& settings, const table::Table& table,
                                           Instant mark);

struct Lateness {
  Finding finding;
  Instant due = kForever;  // If nothing is overdue yet, this is when it will be.
};
Result<Lateness> find_lateness(const table::Workspace& workspace, const config::Table& settings,
                               const table::Table& table);

// Says whether some work for a table has failed. `subject` names it, as in "the load".
Finding outcome_of(const char* event, const std::string& table, const std::string& subject,
                   const Status& status);

}  // namespace varve::alert
