// Which of a table's columns its files still call for, once some of them are withdrawn.
#pragma once

#include <span>
#include <string>

#include "history/load/columns.h"
#include "history/load/plan.h"

namespace varve::history {

// The `detail` of a file's Load entry, for a file that may have only some of its name's columns.
std::string columns_detail(std::span<const Target> in_file);

// The first ids of a loaded file's columns. An entry with no `detail` stands for all the columns
// that the files of its name had by then.
Result<std::vector<ColumnId>> columns_loaded(const Table& table, const LedgerEntry& load);

// Takes out of `shape`, which stands for the table's last, the columns that only withdrawn
// deliveries have had, counting those that `pending` is about to withdraw.
Status forget_withdrawn_columns(Shape& shape, const Table& table,
                                std::span<const LedgerEntry> ledger,
                                std::span<const Delivery> pending);

}  // namespace varve::history
