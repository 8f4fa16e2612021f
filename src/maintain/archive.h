// Moving raw days out of the lake, to a place where the ledger can find them.
#pragma once

#include <vector>

#include "table/ledger.h"
#include "table/place.h"
#include "table/raw_files.h"
#include "table/workspace.h"

namespace varve::maintain {

struct Archiving {
  Day before = 0;
  table::Place to;
  bool plan = false;
};

struct Archived {
  std::vector<store::ObjectInfo> files;

  // These days stay in the lake, because each has a file that is not loaded as it now is, and a run
  // would miss it.
  std::vector<Day> kept;
};

// Copies each file, reads the copy back, commits where it is, and only then deletes it. `raw` is
// the table's files in the lake.
Result<Archived> archive(const table::Workspace& workspace, const config::Table& settings,
                         std::span<const lake::File> raw, const Archiving& job);

}  // namespace varve::maintain
