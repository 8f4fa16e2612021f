// What all the connectors do about waiting.
#pragma once

#include <atomic>

#include "ingest/connector.h"

namespace varve::ingest::streams {

// A continuous task with nothing to read still checkpoints this often, to keep its lag fresh.
inline constexpr Duration kIdleCheckpoint = 15 * kSecond;

// Says whether a dataset stops by itself, and if not how often it looks for more.
class Pace {
 public:
  Pace(const ConnectorContext& context, bool continuous, Duration poll)
      : warn_(context.warn), continuous_(continuous), poll_(poll) {}

  [[nodiscard]] bool continuous() const { return continuous_; }
  [[nodiscard]] Duration poll() const { return poll_; }

  // Returns true if the caller should try again later, since a continuous dataset outlasts an
  // outage of any length. It warns about once a minute.
  bool outlasts(const Error& error) {
    if (!continuous_ || error.kind != ErrorKind::Transient) return false;
    const Duration now = steady_now();
    if (Duration due = warn_at_; now >= due && warn_at_.compare_exchange_strong(due, now + kMinute))
      warn_(error);
    return true;
  }

 private:
  std::function<void(const Error&)> warn_;
  bool continuous_;
  Duration poll_;
  std::atomic<Duration> warn_at_ = kBeginning;
};

}  // namespace varve::ingest::streams
