// Compaction: fewer files and no amendments to join, with no answer changed.
#pragma once

#include <span>
#include <vector>

#include "table/table.h"

namespace varve::maintain {

struct CompactionPlan {
  bool fold = false;  // If it is set, the amendments are folded into their rows.
  std::vector<std::vector<delta::DataFile>> merges;  // Each group becomes one file.

  [[nodiscard]] bool empty() const { return !fold && merges.empty(); }
};

enum class Effort {
  // Compacts only what has built up. Files are merged with others of their own size, so each row is
  // written a few times in its life, and a table has a few dozen files that are not full.
  Due,
  Full,
};

CompactionPlan plan_compaction(std::span<const delta::DataFile> files, Effort effort);

// Returns how many files it replaced. They stay in the store until a clean-up.
Result<size_t> compact(table::Table& table, Effort effort);

// Returns how many files a full compaction would replace. It changes nothing.
Result<size_t> files_to_compact(const table::Table& table);

}  // namespace varve::maintain
