// Reading a file again after its columns were renamed.
//
// The ledger knows what each name in a loaded file stood for. So the file needs no alias, and keeps
// its meaning even if another column has since taken one of its names.
#pragma once

#include <map>
#include <span>
#include <string>

#include "history/identity.h"
#include "history/ledger.h"

namespace varve::history {

// From a folded name in one file to what that column is called now.
using FormerNames = std::map<std::string, std::string>;

// The names hold only for the bytes that were loaded.
struct LoadedNames {
  std::string stamp;
  std::string checksum;
  FormerNames names;
};

// By file. It is empty unless a column has a former name that no alias accounts for.
Result<std::map<std::string, LoadedNames>> former_names_by_file(const Table& table,
                                                                std::span<const LedgerEntry> ledger,
                                                                const ColumnLives& lives,
                                                                const config::Table& settings);

}  // namespace varve::history
