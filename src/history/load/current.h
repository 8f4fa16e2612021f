// Scans of what a table holds now: beliefs and events, with their amendments applied.
#pragma once

#include <optional>

#include "base/buffer.h"
#include "history/load/key_range.h"
#include "history/load/timeline.h"
#include "history/rows.h"

namespace varve::history {

class CurrentRows {
 public:
  explicit CurrentRows(const Table& table, KeyRange range = {}) : table_(table), range_(range) {}

  // As scan_rows, but rows that were withdrawn or are of another range are left out, and `valid_to`
  // is as amended.
  Status scan(Scan scan);

  // Amendments that withdraw the rows of this content that `wanted` picks. It may look at `file`.
  Result<std::vector<Amendment>> withdraw(std::initializer_list<Content> contents,
                                          const std::function<bool(const StoredRow&)>& wanted);

 private:
  struct End {
    int64_t id;
    Instant time;  // kBeginning: withdrawn.
  };

  Status read_amendments();
  [[nodiscard]] Instant end_of(const StoredRow& row) const;

  const Table& table_;
  KeyRange range_;
  std::optional<Buffer<End>> ends_;  // By id, by open addressing.
};

}  // namespace varve::history
