// Looking for an entity's records in a table's raw files.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "lake/name.h"
#include "table/entity.h"

namespace varve::maintain {

// It is safe to use from several threads.
class RawSearch {
 public:
  // All three arguments must outlive this object. `schema` is the table's last schema version, or
  // null.
  RawSearch(const table::Entity& entity, const config::Table& settings,
            const table::SchemaVersion* schema)
      : entity_(entity), settings_(settings), schema_(schema) {}

  // Returns the numbers of the entity's first `most` records in a file, ascending.
  [[nodiscard]] Result<std::vector<uint64_t>> records_in(
      std::unique_ptr<store::ObjectReader> object, const lake::FileName& name,
      size_t most = std::numeric_limits<size_t>::max()) const;

 private:
  const table::Entity& entity_;
  const config::Table& settings_;
  const table::SchemaVersion* schema_;
};

}  // namespace varve::maintain
