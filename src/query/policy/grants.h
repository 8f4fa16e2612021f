// Holding grants against the tables that they name. Every fault is the usage error bad-grant.
#pragma once

#include <span>
#include <vector>

#include "duck/database.h"
#include "query/context.h"
#include "query/policy/policy.h"

namespace varve::query {

// The row filters of a policy's grants, once each grant is found sound.
Result<std::vector<RowFilter>> checked_filters(const duck::Connection& connection,
                                               const Policy& policy, const history::Table& table);

Status check_all_grants(Context& context);

}  // namespace varve::query
