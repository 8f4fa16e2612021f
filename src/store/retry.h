// Trying a call to a service again after a passing fault.
#pragma once

#include "base/error.h"
#include "base/time.h"

namespace varve::store {

struct Backoff {
  int attempts = 8;
  Duration first = 50 * kMillisecond;  // Each wait doubles the last, and is shortened at random.
  Duration longest = 2 * kSecond;

  // Returns the defaults, with AWS_MAX_ATTEMPTS if it is set.
  static Backoff from_environment();

  // Sleeps for the wait that is due after `failed` attempts have failed.
  void wait(int failed) const;
};

// Calls `call`, which returns a Result, until it gives anything but a Transient error or the
// attempts are used up. Returns its last result.
template <class Call>
auto with_retries(const Call& call, const Backoff& backoff = Backoff::from_environment()) {
  for (int attempt = 1;; ++attempt) {
    auto result = call();
    if (result || result.error().kind != ErrorKind::Transient || attempt >= backoff.attempts) {
      return result;
    }
    backoff.wait(attempt);
  }
}

}  // namespace varve::store
