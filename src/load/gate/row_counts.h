// The guards against a snapshot that is empty or that deletes too much.
#pragma once

#include "load/plan.h"

namespace varve::load {

// What a snapshot does to the number of rows.
struct RowCounts {
  uint64_t before = 0;
  uint64_t delivered = 0;
  uint64_t gone = 0;

  RowCounts& operator+=(const RowCounts& other);
};

Status check_row_counts(const config::Table& settings, const Delivery& delivery,
                        const RowCounts& row_counts);

}  // namespace varve::load
