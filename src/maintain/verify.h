// Finding damage in one copy of a table's history, and mending it from the others.
#pragma once

#include <memory>
#include <vector>

#include "table/table.h"

namespace varve::maintain {

struct Damage {
  Error error;
  bool mended = false;
};

struct Verified {
  uint64_t commits = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
  std::vector<Damage> damage;

  [[nodiscard]] bool whole() const;
};

struct Verification {
  std::shared_ptr<store::ObjectStore> history;
  config::TableName name;
  std::vector<std::shared_ptr<store::ObjectStore>>
      others;           // These are the other copies. Any of them may be out of reach.
  bool primary = true;  // If this copy is the primary, no other may be ahead of it.
  bool repair = false;
};

// Reads every commit and every byte of every data file. Damage is a result; an error means that
// the store failed.
Result<Verified> verify(const Verification& job);

}  // namespace varve::maintain
