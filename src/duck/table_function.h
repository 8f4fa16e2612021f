// A table function over batches that are in memory already. DuckDB copies only the columns that a
// query reads, a batch at a time, and long texts not at all.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "duck/database.h"

namespace varve::duck {

inline constexpr size_t kBatchRows = 2048;  // No batch of DuckDB's has more.

// Its columns may have the types of a table's columns, or be lists of those. Each text must be
// followed by 12 bytes that can be read.
struct BatchTable {
  std::vector<Field> fields;
  std::vector<Batch> batches;

  // If this is set when a query starts, only these rows are read. Each is its batch's position
  // times kBatchRows, plus its position there. They are in ascending order.
  std::optional<std::vector<uint32_t>> picked;
};

using FindTable = std::function<std::shared_ptr<const BatchTable>(int64_t id)>;

// Defines `name(id)` in the connection's database.
Status define_table_function(const Connection& connection, const char* name, FindTable find);

}  // namespace varve::duck
