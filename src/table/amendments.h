// Applying amendments to the rows that they amend, in bounded memory.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "table/rows.h"

namespace varve::table {

// The amendments to the ids of one range. No other C++ code interprets amendments. The SQL
// equivalent is in query/resolve.cc, and a test compares the two.
class Amendments {
 public:
  // Reads the amendments whose ids are in [first, end).
  static Result<Amendments> read(const Table& table, int64_t first = 0, int64_t end = kNoBound);

  // Splits the ids into ranges whose amendments each fit in memory, and calls `use` for each range.
  // Most tables need only one.
  static Status for_each_range(const Table& table,
                               const std::function<Status(const Amendments&)>& use,
                               size_t most_in_memory = size_t{1} << 20);

  [[nodiscard]] bool covers(int64_t id) const { return id >= first_ && id < end_; }
  [[nodiscard]] bool amends(const StoredRow& row) const { return first_of(row) != kNone; }

  // Returns how many different ids are amended.
  [[nodiscard]] size_t id_count() const { return id_count_; }

  // Appends a row for each thing that was believed of a stored row, oldest first.
  void fold(const StoredRow& row, Buffer<StoredRow>& out) const;

  // Returns where the row is now believed to end, or nothing if it has been withdrawn.
  [[nodiscard]] std::optional<Instant> end_of(const StoredRow& row) const;

 private:
  static constexpr int64_t kNoBound = std::numeric_limits<int64_t>::max();
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

  struct Entry {
    int64_t id;
    Instant system_time;
    Instant valid_to;  // kForever withdraws the row.
    uint32_t next;     // It is the index of the id's next entry in system time.
  };

  Amendments(int64_t first, int64_t end) : first_(first), end_(end) {}
  void index();
  [[nodiscard]] size_t slot_of(int64_t id) const;
  [[nodiscard]] uint32_t first_of(const StoredRow& row) const;

  template <class Superseded>
  std::optional<Instant> follow(const StoredRow& row, const Superseded& superseded) const;

  int64_t first_;
  int64_t end_;
  size_t id_count_ = 0;
  Buffer<Entry> entries_;
  Buffer<uint32_t> slots_;  // This open-addressed hash table gives each id's first entry.
};

// Scans as scan_rows does, but `take` gets the rows of `t__audit`. Amendments are applied after
// `keep` has chosen the rows.
Status scan_folded(const Table& table, const Scan& scan);

}  // namespace varve::table
