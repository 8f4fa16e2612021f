#include "store/retry.h"

#include <algorithm>
#include <cstdlib>

#include "base/hash.h"
#include "base/text.h"

namespace varve::store {

Backoff Backoff::from_environment() {
  constexpr int64_t kMostAttempts = 1'000;
  Backoff backoff;
  const char* given = std::getenv("AWS_MAX_ATTEMPTS");
  if (const auto attempts = parse_integer(given == nullptr ? "" : given)) {
    backoff.attempts = static_cast<int>(std::clamp<int64_t>(*attempts, 1, kMostAttempts));
  }
  return backoff;
}

void Backoff::wait(int failed) const {
  const Duration half = std::min(first << std::clamp(failed - 1, 0, 20), longest) / 2;
  sleep_for(half + static_cast<Duration>(hash64(random_uuid()) % (half + 1)));
}

}  // namespace varve::store
