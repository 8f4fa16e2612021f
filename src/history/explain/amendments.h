// The amendments that compaction has not yet folded in, for those who scan beliefs without SQL.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "history/rows.h"

namespace varve::history {

class AmendmentIndex {
 public:
  struct One {
    int64_t id;
    Instant system_time;
    Instant valid_to;  // kForever withdraws the belief.
  };

  // Those of the ids that are `wanted`, which is called from several threads. Null: all.
  static Result<AmendmentIndex> read(const Table& table,
                                     const std::function<bool(int64_t)>& wanted = nullptr);

  // Oldest first.
  [[nodiscard]] std::span<const One> of(int64_t id) const;

 private:
  std::vector<One> all_;
};

}  // namespace varve::history
