// Reading a file again after its columns were renamed.
//
// The ledger knows which columns each loaded file had. So its header needs no alias, and keeps its
// meaning even if another column has since taken one of its names.
#pragma once

#include <map>
#include <span>
#include <string>

#include "history/identity.h"
#include "history/ledger.h"

namespace varve::history {

// From a folded name in one file to what that column is called now.
using FormerNames = std::map<std::string, std::string>;

// By file. It is empty unless a column has a former name that no alias accounts for.
Result<std::map<std::string, FormerNames>> former_names_by_file(const Table& table,
                                                                std::span<const LedgerEntry> ledger,
                                                                const ColumnLives& lives,
                                                                const config::Table& settings);

}  // namespace varve::history
