// Finding damage in one copy of a table's history, and mending it from the others.
#pragma once

#include <memory>
#include <vector>

#include "history/table.h"

namespace varve::history {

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
      others;           // Other copies; any may be out of reach.
  bool primary = true;  // Then no other copy may be ahead of it.
  bool repair = false;
};

// Reads every commit and every byte of every data file. Damage is a result; an error means that
// the store failed.
Result<Verified> verify(const Verification& job);

}  // namespace varve::history
