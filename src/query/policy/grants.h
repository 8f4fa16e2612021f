// Checking grants against the tables that they name. Every fault is the usage error bad-grant.
#pragma once

#include <span>
#include <vector>

#include "duck/database.h"
#include "query/policy/policy.h"
#include "query/session_state.h"

namespace varve::query {

// Checks each of a policy's grants, and returns their row filters.
Result<std::vector<RowFilter>> checked_filters(const duck::Connection& connection,
                                               const Policy& policy, const table::Table& table);

Status check_all_grants(SessionState& session_state);

}  // namespace varve::query
