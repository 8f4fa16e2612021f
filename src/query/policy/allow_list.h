// What a user's query may be made of. The sandbox holds nothing that the user may not see; this
// stands before it, so that a query reaches only the relations that were made for it.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "duck/database.h"

namespace varve::query {

Error not_allowed(std::string message, std::string hint);

// `check_table` judges each name that is not a CTE's.
Status check_allowed(const nlohmann::ordered_json& tree,
                     const std::function<Status(const duck::TableName&)>& check_table);

}  // namespace varve::query
