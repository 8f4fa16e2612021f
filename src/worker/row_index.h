// Finds the rows in which a text or bigint column has certain values.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "duck/table_function.h"

namespace varve::worker {

class RowIndex {
 public:
  RowIndex(const duck::BatchTable& table, size_t column);

  // Returns about how much memory an index of the table takes.
  static size_t bytes_for(const duck::BatchTable& table);

  // Returns positions as BatchTable::picked has them, or nothing if there are so many that a scan
  // is as quick. They may include rows with other values.
  [[nodiscard]] std::optional<std::vector<uint32_t>> find(
      std::span<const std::string> values) const;

 private:
  bool is_text_;
  // Rows whose values have the same hash form a chain.
  std::vector<uint32_t> firsts_;
  std::vector<uint32_t> nexts_;
};

}  // namespace varve::worker
