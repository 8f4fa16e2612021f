// The bounds of a file's columns, by which a Delta reader skips files.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "delta/parquet.h"

namespace varve::publish {

class Statistics {
 public:
  explicit Statistics(std::span<const delta::ParquetColumn> columns);

  void add(std::span<const delta::Vector> batch);

  // Returns the `stats` of an `add` action.
  [[nodiscard]] std::string json() const;

 private:
  struct Bounds {
    size_t position;
    delta::ParquetColumn column;
    uint64_t nulls = 0;
    std::optional<std::string> least, greatest;
    bool has_order = true;
  };

  std::vector<Bounds> columns_;
  uint64_t rows_ = 0;
};

}  // namespace varve::publish
