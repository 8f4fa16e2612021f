// What must hold among a table's rows, whatever was loaded and in whatever order.
#pragma once

#include <vector>

#include "table/table.h"

namespace varve::maintain {

// Returns the first breach of each invariant. It reads ids, times and hashes, but no values.
Result<std::vector<Error>> broken_invariants(const table::Table& table);

}  // namespace varve::maintain
