// Trying a call to a service again after a passing fault.
#pragma once

#include <optional>

#include "base/error.h"
#include "base/time.h"

namespace varve::store {

// The waits between the attempts at one call. Each is about twice the last, and is shortened at
// random. A fault gets a few seconds. Throttling gets minutes, since the service is there and will
// serve the call. AWS_MAX_ATTEMPTS takes the place of both limits.
class Retries {
 public:
  // Waits for the next attempt. It returns false if there is to be none, which is also so once the
  // current call is stopped or out of patience. `asked` is the failure's `retry_after`.
  bool wait(std::optional<Duration> asked = std::nullopt);

 private:
  Duration started_ = steady_now();
  Duration first_fault_ = 0;
  int faults_ = 0;
  int throttles_ = 0;
};

// Calls `attempt`, which returns a Result, until it gives anything but a Transient error or the
// attempts are used up. Returns its last result.
template <class Attempt>
auto with_retries(const Attempt& attempt) {
  for (Retries retries;;) {
    auto result = attempt();
    if (result || result.error().kind != ErrorKind::Transient) return result;
    // Taking `retry_after` away keeps an outer loop from waiting it all out again.
    if (!retries.wait(std::exchange(result.error().retry_after, std::nullopt))) return result;
  }
}

}  // namespace varve::store
