// Looking for an entity's records in a table's raw files.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "history/upkeep/entity.h"
#include "lake/name.h"

namespace varve::history {

// Safe to use from several threads.
class RawSearch {
 public:
  // All three must outlive this. `shape` is the table's last, or null.
  RawSearch(const Entity& entity, const config::Table& settings, const Shape* shape)
      : entity_(entity), settings_(settings), shape_(shape) {}

  // The numbers of the entity's first `most` records in a file, ascending.
  [[nodiscard]] Result<std::vector<uint64_t>> records_in(
      std::unique_ptr<store::ObjectReader> object, const lake::FileName& name,
      size_t most = std::numeric_limits<size_t>::max()) const;

 private:
  const Entity& entity_;
  const config::Table& settings_;
  const Shape* shape_;
};

}  // namespace varve::history
