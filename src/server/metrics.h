// What a running server counts, over all its endpoints.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/time.h"

namespace varve::server {

struct Metrics {
  using Counter = std::atomic<uint64_t>;

  Instant started = system_now();

  Counter connections_open;
  Counter connections_refused;
  Counter logins;
  Counter logins_refused;

  Counter queries_running;
  Counter queries_ok;
  Counter queries_refused;
  Counter queries_cancelled;
  Counter queries_failed;
  Counter query_microseconds;
  Counter rows;

  Counter reloads;
  Counter reloads_refused;
};

}  // namespace varve::server
