// Whether the days in a history would come out the same if they were read again.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "history/ledger.h"

namespace varve::history {

// What has changed since some loads, such that a rebuild could read their files otherwise: the
// names of settings, and "the erasures" if one was lifted. `loads` are system times, in ascending
// order.
Result<std::vector<std::string>> changed_since(const Table& table,
                                               std::span<const LedgerEntry> ledger,
                                               std::span<const Instant> loads,
                                               const config::Table& settings);

}  // namespace varve::history
