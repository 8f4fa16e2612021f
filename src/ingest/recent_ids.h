// The ids of the records that landed last, for sources that may deliver a record again.
#pragma once

#include <deque>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/hash.h"
#include "tasks/ledger.h"

namespace varve::ingest {

// The ids are kept as notes in the ledger, so they take effect together with their rows.
class RecentIds {
 public:
  explicit RecentIds(size_t limit) : limit_(limit) {}

  // Call this before the other methods, whenever the ledger may have changed.
  void catch_up(const tasks::Ledger& ledger);

  [[nodiscard]] bool contains(Hash128 id) const { return ids_.contains(id); }

  // Adds these to the ledger's next entry, and has it forget the oldest beyond the limit.
  void remember(const std::vector<Hash128>& ids, const tasks::Ledger& ledger,
                tasks::Change& change) const;

 private:
  struct Batch {
    std::string note;
    std::vector<Hash128> ids;
  };

  size_t limit_;
  std::deque<Batch> batches_;
  std::unordered_set<Hash128, Hash128::Hasher> ids_;
};

}  // namespace varve::ingest
