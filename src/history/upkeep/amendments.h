// Applying amendments to the rows that they amend, in bounded memory.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "history/rows.h"

namespace varve::history {

// The amendments to the ids of one range.
class Amendments {
 public:
  // Calls `use` for each of some ranges that together hold every id, and whose amendments each fit
  // in memory. Most tables need one.
  static Status for_each_range(const Table& table,
                               const std::function<Status(const Amendments&)>& use,
                               size_t most_in_memory = size_t{2} << 20);

  [[nodiscard]] bool covers(int64_t id) const { return id >= first_ && id < end_; }
  [[nodiscard]] bool amends(const StoredRow& row) const { return !of(row).empty(); }

  // How many different ids are amended.
  [[nodiscard]] size_t id_count() const { return id_count_; }

  // Appends a row for each thing that was believed of a stored row, oldest first.
  void fold(StoredRow row, Buffer<StoredRow>& out) const;

 private:
  struct Amendment {
    int64_t id;
    Instant system_time;
    Instant valid_to;  // kForever withdraws.

    auto operator<=>(const Amendment&) const = default;
  };

  Amendments(int64_t first, int64_t end) : first_(first), end_(end) {}
  Status read(const Table& table);
  [[nodiscard]] std::span<const Amendment> of(const StoredRow& row) const;

  int64_t first_;
  int64_t end_;
  size_t id_count_ = 0;
  Buffer<Amendment> sorted_;
  std::vector<bool> maybe_;  // By the low bits of an id: spares most rows the search.
};

// As scan_rows, but `take` gets the rows of `t__audit`: amendments are applied, after `keep`.
Status scan_folded(const Table& table, const Scan& scan);

}  // namespace varve::history
