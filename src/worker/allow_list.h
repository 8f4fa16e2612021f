// What a user's query may be made of. A worker holds nothing that its user may not see; this stands
// before it, so that a query reaches only the relations that were made for it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "duck/database.h"

namespace varve::worker {

Error not_allowed(std::string message, std::string hint);

// Returns each name of a table that is not a CTE's, for the caller to judge.
Result<std::vector<duck::TableName>> check_allowed(const nlohmann::ordered_json& tree);

}  // namespace varve::worker
