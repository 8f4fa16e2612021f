// Scans of what a table holds now: beliefs and events, with their amendments applied.
#pragma once

#include <optional>

#include "load/key_range.h"
#include "load/timeline.h"
#include "table/amendments.h"
#include "table/rows.h"

namespace varve::load {

class CurrentRows {
 public:
  explicit CurrentRows(const table::Table& table, KeyRange range = {})
      : table_(table), range_(range) {}

  // Scans as scan_rows does, but leaves out rows that were withdrawn or belong to another range,
  // and gives `valid_to` as amended.
  Status scan(table::Scan scan);

  // Returns amendments that withdraw the rows which `wanted` picks from files of these contents.
  // `wanted` may look at a row's `file`. `tell` gets each such row, without its values, one at a
  // time.
  Result<Buffer<Amendment>> withdraw(std::initializer_list<table::Content> contents,
                                     const std::function<bool(const table::StoredRow&)>& wanted,
                                     const std::function<void(const table::StoredRow&)>& tell);

 private:
  const table::Table& table_;
  KeyRange range_;
  std::optional<table::Amendments> amendments_;
};

}  // namespace varve::load
