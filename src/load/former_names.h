// Reading a file again after its columns were renamed.
//
// The ledger knows what each name in a loaded file stood for. So the file needs no alias, and keeps
// its meaning even if another column has since taken one of its names.
#pragma once

#include <map>
#include <span>
#include <string>

#include "load/plan.h"
#include "table/identity.h"
#include "table/ledger.h"

namespace varve::load {

// Maps a folded name in one file to what that column is called now.
using FormerNames = std::map<std::string, std::string>;

// The names hold only for the bytes that were loaded.
struct LoadedNames {
  std::string stamp;
  std::string checksum;
  FormerNames names;
};

// Returns the former names in each loaded file, by file name. The map is empty unless a column has
// a former name that no alias accounts for.
Result<std::map<std::string, LoadedNames>> former_names_by_file(
    const table::Table& table, std::span<const table::LedgerEntry> ledger,
    const table::ColumnLives& lives, const config::Table& settings);

// Returns those of a part, which is open as `object`, if it still has the bytes that were loaded.
Result<FormerNames> former_names_in(store::ObjectReader& object, const Part& part,
                                    const std::map<std::string, LoadedNames>& by_file);

}  // namespace varve::load
