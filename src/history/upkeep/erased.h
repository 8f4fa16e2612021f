// Holding a key that a user gives, or a stored row, against the digests of erased entities.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "history/erasure.h"
#include "history/upkeep/entity.h"

namespace varve::history {

// The standing erasures of the entity with this key, as Erase entries under the present names,
// oldest first. The key may be one that the table no longer has.
Result<std::vector<LedgerEntry>> erasures_of(const Table& table,
                                             std::span<const LedgerEntry> ledger,
                                             const config::Table& settings,
                                             const config::Named<std::string>& key);

// The erasures that stand in one history, and that another's ledger has never had.
Result<std::vector<Erasures>> unheard_erasures(const Table& table, const config::Table& settings,
                                               std::span<const LedgerEntry> other_ledger);

// Tells whether a stored row of any of a table's shapes is one of some erased entities'.
class ErasedRows {
 public:
  ErasedRows(const Table& table, const config::Table& settings, std::span<const Erasures> erasures);

  bool operator()(std::string_view values) const;

 private:
  std::span<const Erasures> erasures_;
  std::vector<StoredPositions> positions_;  // For each of them.
};

}  // namespace varve::history
