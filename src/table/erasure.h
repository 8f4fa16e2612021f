// Erased entities, known only by a digest, so that no later file brings them back.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/row.h"
#include "table/ledger.h"

namespace varve::table {

// The entities that were erased by the same columns.
struct Erasures {
  // The columns have their present names, and ids that count from 0. The types are those at the
  // time of erasure, so a table that has since been widened or rebuilt still knows the entities.
  std::vector<Column> columns;

  std::string table_id;          // It identifies the history in which they were first erased.
  std::vector<Hash128> digests;  // They are sorted.

  // `cells` is a row (base/row.h) of an entity's values for `columns`.
  [[nodiscard]] Hash128 digest_of(std::string_view cells) const;
  [[nodiscard]] bool has(Hash128 digest) const;

  // Returns the ledger entry that erases an entity or lifts its erasure. The caller sets its system
  // time.
  [[nodiscard]] LedgerEntry entry(LedgerEntry::Kind kind, Hash128 digest) const;
};

// Returns the erasures that stand, which are those that have not been lifted.
Result<std::vector<Erasures>> erasures_in(const Table& table, std::span<const LedgerEntry> ledger,
                                          const config::Table& settings);

}  // namespace varve::table
