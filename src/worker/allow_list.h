// What a user's query may be made of. A worker holds nothing that its user may not see; this stands
// before it, so that a query reaches only the relations that were made for it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "duck/database.h"
#include "duck/token_tree.h"

namespace varve::worker {

struct NamedTable {
  duck::TableName name;
  duck::Place place;  // It is in the statement's SQL.
};

Error not_allowed(std::string message, std::string hint);

// Returns each name of a table that is not a CTE's, for the caller to judge. `tree` is
// DuckDB's, of `sql`.
Result<std::vector<NamedTable>> check_allowed(std::string_view sql,
                                              const nlohmann::ordered_json& tree);

}  // namespace varve::worker
