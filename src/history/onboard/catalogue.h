// The lake's files, with what the history knows of them.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "history/ledger.h"
#include "history/workspace.h"
#include "lake/listing.h"

namespace varve::history {

struct Selection {
  std::vector<std::string> names;  // Sources, or "source/table". Empty: the whole lake.
  Day from = std::numeric_limits<Day>::min();
  Day to = std::numeric_limits<Day>::max();  // Included.
  bool superseded = false;                   // Lower versions too.
};

struct CatalogueEntry {
  lake::File file;
  bool authoritative;
  std::string checksum;  // Empty until add_checksums().
};

struct Catalogue {
  std::vector<CatalogueEntry> entries;  // In order of table, day, part and version.
  std::vector<Error> strays;
};

Result<Catalogue> read_catalogue(const Workspace& workspace, const Selection& selection);

// From the ledger for a file that was loaded and has not changed since; any other is read.
Status add_checksums(const Workspace& workspace, std::vector<CatalogueEntry>& entries);

// The table that files named as this "source/table" feed. Null if varve.toml lists none.
const config::Table* table_fed_by(const config::Config& config, const std::string& lake_table);

// The Load entries of that table's ledger.
Result<std::vector<LedgerEntry>> loads_of(const Workspace& workspace,
                                          const std::string& lake_table);

}  // namespace varve::history
