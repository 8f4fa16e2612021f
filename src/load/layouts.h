// What the ledger records of each file's columns, and which columns a table still needs once some
// of its files are withdrawn.
#pragma once

#include <map>
#include <span>
#include <string>

#include "load/columns.h"
#include "load/plan.h"

namespace varve::load {

// Returns the `detail` of a file's Load entry. It lists the names that stood for columns called
// something else, and with `lists_columns` all of the file's columns. It is empty if there is
// nothing to list.
std::string load_detail(std::span<const Target> in_file, bool lists_columns, bool only_deletes);

// Files of nothing but deletes have a layout of their own, so that they bind no other file.
inline std::string layout_of_deletes(const std::string& table_name) {
  return table_name + ".deletes";
}

// Tells whether a file with a row in it, or at least a header for rows, has been loaded.
bool has_had_rows(const table::SchemaVersion& schema);

// Returns the names that load_detail() recorded, each with what its column was called at that load.
// Both are folded.
Result<std::map<std::string, std::string>> names_loaded(const table::LedgerEntry& load);

// Takes out of `schema`, which stands for the table's last, the columns that only withdrawn
// deliveries have had, counting those that `pending` is about to withdraw.
Status forget_withdrawn_columns(table::SchemaVersion& schema, const table::Table& table,
                                std::span<const table::LedgerEntry> ledger,
                                std::span<const Delivery> pending);

}  // namespace varve::load
