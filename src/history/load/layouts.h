// What the ledger keeps of each file's columns, and which of a table's its files still call for
// once some of them are withdrawn.
#pragma once

#include <map>
#include <span>
#include <string>

#include "history/load/columns.h"
#include "history/load/plan.h"

namespace varve::history {

// The `detail` of a file's Load entry: the names that stood for other columns than their own, and
// with `lists_columns` all of its columns. Empty if there is nothing to say.
std::string load_detail(std::span<const Target> in_file, bool lists_columns);

// Those names, each with what its column was called at that load. Both are folded.
Result<std::map<std::string, std::string>> names_loaded(const LedgerEntry& load);

// Takes out of `shape`, which stands for the table's last, the columns that only withdrawn
// deliveries have had, counting those that `pending` is about to withdraw.
Status forget_withdrawn_columns(Shape& shape, const Table& table,
                                std::span<const LedgerEntry> ledger,
                                std::span<const Delivery> pending);

}  // namespace varve::history
