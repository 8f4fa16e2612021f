// The guards against a snapshot that is empty or that deletes too much.
#pragma once

#include "history/load/plan.h"

namespace varve::history {

// What a snapshot does to the number of rows.
struct Tally {
  uint64_t before = 0;
  uint64_t delivered = 0;
  uint64_t gone = 0;

  Tally& operator+=(const Tally& other);
};

Status guard(const config::Table& settings, const Delivery& delivery, const Tally& tally);

}  // namespace varve::history
