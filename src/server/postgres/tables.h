// The tables that a statement names, and the search path. Security does not rest on this code: its
// output is checked and run like anything else that a user sends.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "duck/rows.h"
#include "duck/tokens.h"

namespace varve::server::postgres {

// Returns the columns of a table, given as SQL names it, or nothing unless the user can query it.
using ColumnsOf = std::function<std::optional<std::vector<duck::Field>>(const std::string& table)>;

// Returns the position at which each table's name starts, except for those that a WITH clause
// defines.
std::vector<size_t> table_positions(const duck::Tokens& tokens);

// Gives each table that is named without a schema the first of `path` that has it, if any does.
std::string qualify(std::string_view sql, std::span<const std::string> path,
                    const ColumnsOf& columns_of);

}  // namespace varve::server::postgres
