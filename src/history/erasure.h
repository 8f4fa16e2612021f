// Erased entities, known only by a digest, so that no later file brings them back.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/row.h"
#include "history/ledger.h"

namespace varve::history {

// The entities that were erased by the same columns. The types are those at the time of erasure,
// so a rebuild with another key or other types still knows them.
struct Erasures {
  std::vector<Column> columns;   // Ids count from 0.
  std::vector<Hash128> digests;  // Sorted.
};

// `cells` is a row (base/row.h) of the identifying values, with ids counted from 0.
Hash128 erasure_digest(const std::string& table_id, std::string_view cells);

// The ledger entry for an entity; the caller sets its system time.
LedgerEntry erasure_entry(std::span<const Column> columns, Hash128 digest);

Result<std::vector<Erasures>> erasures_in(std::span<const LedgerEntry> ledger);

}  // namespace varve::history
