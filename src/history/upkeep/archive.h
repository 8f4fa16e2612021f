// Moving raw days out of the lake, to a place where the ledger can find them.
#pragma once

#include <vector>

#include "history/ledger.h"
#include "history/upkeep/place.h"
#include "history/upkeep/raw_files.h"
#include "history/workspace.h"

namespace varve::history {

struct Archiving {
  Day before = 0;
  Place to;
  bool plan = false;
};

struct Archived {
  std::vector<store::ObjectInfo> files;

  // Days that stay, because a file of theirs is not loaded as it now is: a run would miss it.
  std::vector<Day> kept;
};

// Copies each file, reads the copy back, commits where it is, and only then deletes it. `raw` is
// the table's files in the lake.
Result<Archived> archive(const Workspace& workspace, const config::Table& settings,
                         std::span<const lake::File> raw, const Archiving& job);

// A raw file in the lake, or else where the ledger says that it was archived.
Result<std::unique_ptr<store::ObjectReader>> open_raw_file(store::ObjectStore& lake,
                                                           std::span<const LedgerEntry> ledger,
                                                           const std::string& key);

}  // namespace varve::history
