// DuckDB's parse tree, as its json_serialize_sql gives it. Empty and null members are left out.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "duck/database.h"

namespace varve::duck {

// Returns the root query node, without running or binding anything. Unless `sql` is one statement
// that only reads, it fails with a usage error: not-a-query if it parses, and bad-query if not.
Result<Json> parse_query(const Connection& connection, std::string_view sql);

// Calls `visit` for every object in the tree, parents first, until one fails.
Status walk(const Json& tree, const std::function<Status(const Json&)>& visit);

// Returns a member that holds a string, or an empty string if there is none.
std::string text_of(const Json& node, std::string_view member);

// Tells whether a node is TRY(…). DuckDB 1.5.1 gives it the values of other rows wherever it runs
// on only some rows of a batch: in a branch of CASE, or after another condition. It is sound only
// outermost in a select list.
bool is_try(const Json& node);

// Returns the columns that a rule over one row mentions. It fails with the usage error
// bad-expression unless the rule is one expression that depends on nothing but the row.
Result<std::vector<std::string>> columns_of_rule(const Connection& connection,
                                                 std::string_view expression);

}  // namespace varve::duck
