// Matching a key that a user gives, or a stored row, with the digests of erased entities.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "table/entity.h"
#include "table/erasure.h"

namespace varve::table {

// Returns the standing erasures of the entity with this key, as Erase entries under the present
// names, oldest first. The key may be one that the table no longer has.
Result<std::vector<LedgerEntry>> erasures_of(const Table& table,
                                             std::span<const LedgerEntry> ledger,
                                             const config::Table& settings,
                                             const config::Named<std::string>& key);

// Returns the erasures that stand in `table` and that `other_ledger` has never recorded.
Result<std::vector<Erasures>> unheard_erasures(const Table& table, const config::Table& settings,
                                               std::span<const LedgerEntry> other_ledger);

// Tells whether a stored row, of any schema version, belongs to one of the given erased entities.
class ErasedRows {
 public:
  ErasedRows(const Table& table, const config::Table& settings, std::span<const Erasures> erasures);

  bool operator()(std::string_view values) const;

 private:
  std::span<const Erasures> erasures_;
  std::vector<StoredPositions> positions_;  // There is one for each of `erasures_`.
};

}  // namespace varve::table
