#include "store/retry.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"

namespace varve::store {
namespace {

constexpr Duration kFirstPause = 50 * kMillisecond;

constexpr int kMostFaults = 8;
constexpr Duration kLongestPauseAfterFault = 2 * kSecond;
constexpr Duration kLongestFault = 20 * kSecond;  // It ends the retries of attempts that time out.

constexpr Duration kLongestPauseWhenThrottled = 10 * kSecond;
constexpr Duration kLongestThrottling = 5 * kMinute;
constexpr Duration kThrottlingWorthTelling = 15 * kSecond;

std::optional<int64_t> stated_attempts() {
  const char* given = std::getenv("AWS_MAX_ATTEMPTS");
  return parse_integer(given == nullptr ? "" : given);
}

Duration pause_after(int failures, Duration longest) {
  const Duration half = std::min(kFirstPause << std::min(failures - 1, 20), longest) / 2;
  return half + static_cast<Duration>(hash64(random_uuid()) % (half + 1));
}

// Many requests are throttled together, and one warning a minute does for them all.
void warn_of_throttling(const Call& call, Duration now) {
  static std::atomic<Duration> next = kBeginning;
  if (Duration due = next; now < due || !next.compare_exchange_strong(due, now + kMinute)) return;
  call.warn(storage_error("throttled", "a service is throttling requests, so the work waits",
                          "raise its capacity, or run less beside this"));
}

}  // namespace

bool Retries::wait(std::optional<Duration> asked) {
  const Call& call = Call::current();
  const Duration now = steady_now();
  if (!asked && faults_ == 0) first_fault_ = now;
  const Duration pause = asked ? *asked + pause_after(++throttles_, kLongestPauseWhenThrottled)
                               : pause_after(++faults_, kLongestPauseAfterFault);
  const Duration spent = now + pause - started_;
  const bool is_within_limits = asked ? spent <= kLongestThrottling
                                      : faults_ < kMostFaults && now - first_fault_ < kLongestFault;
  const auto most = stated_attempts();
  if (!(most ? faults_ + throttles_ < *most : is_within_limits) || spent > call.patience)
    return false;
  if (asked && spent > kThrottlingWorthTelling) warn_of_throttling(call, now);
  sleep_unless_stopped(call.stop, std::min(pause, call.deadline - now));
  return !call.is_stopped();
}

}  // namespace varve::store
