// What must hold among a table's rows, whatever was loaded and in whatever order.
#pragma once

#include <vector>

#include "history/table.h"

namespace varve::history {

// The first breach of each invariant. Reads ids, times and hashes, and no values.
Result<std::vector<Error>> broken_invariants(const Table& table);

}  // namespace varve::history
