// When a query must end: at its time limit, or once it is cancelled.
#pragma once

#include <stop_token>

#include "base/error.h"
#include "base/time.h"

namespace varve::worker {

struct Deadline {
  // Whoever waits on a query's behalf calls check() this often.
  static constexpr Duration kTick = 10 * kMillisecond;

  Duration limit = 0;  // 0 means none.
  std::stop_token cancel;
  Duration started = steady_now();

  // Fails with cancelled or time-limit, once the query is to end.
  [[nodiscard]] Status check() const;
};

}  // namespace varve::worker
