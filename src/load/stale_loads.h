// Whether the days in a history would come out the same if they were read again.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/ledger.h"

namespace varve::load {

// Lists what has changed since `loads` that could make a rebuild read their files differently: the
// names of settings, and "the erasures" if one was lifted. `loads` are system times, in ascending
// order.
Result<std::vector<std::string>> changed_since(const table::Table& table,
                                               std::span<const table::LedgerEntry> ledger,
                                               std::span<const Instant> loads,
                                               const config::Table& settings);

}  // namespace varve::load
