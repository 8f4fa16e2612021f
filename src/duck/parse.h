// DuckDB's parse tree, as its json_serialize_sql gives it. Empty and null members are left out.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "duck/database.h"

namespace varve::duck {

// The root query node. Runs and binds nothing. A usage error unless `sql` is one statement that
// only reads: not-a-query if it parses, and bad-query if not.
Result<Json> parse_query(const Connection& connection, std::string_view sql);

// Calls `visit` for every object in the tree, parents first, until one fails.
Status walk(const Json& tree, const std::function<Status(const Json&)>& visit);

// A member that holds a string; empty if there is none.
std::string text_of(const Json& node, std::string_view member);

// DuckDB 1.5.1 gives TRY(…) the values of other rows wherever it runs on only some rows of a batch:
// in a branch of CASE, or after another condition. It is sound only outermost in a select list.
bool is_try(const Json& node);

// The columns that a rule over one row mentions. The usage error bad-expression unless it is one
// expression that depends on nothing but the row.
Result<std::vector<std::string>> columns_of_rule(const Connection& connection,
                                                 std::string_view expression);

}  // namespace varve::duck
