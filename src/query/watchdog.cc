#include "query/watchdog.h"

#include <chrono>
#include <condition_variable>

namespace varve::query {

Watchdog::Watchdog(Duration limit, const std::stop_token& cancel) : limit_(limit), cancel_(cancel) {
  if (limit == 0 && !cancel.stop_possible()) return;
  thread_ = std::jthread([this](const std::stop_token& done) { watch(done); });
}

Result<duck::Connection> Watchdog::connect(const duck::Database& database) {
  const duck::Connection connection = TRY(database.connect());
  const std::scoped_lock lock(mutex_);
  return connections_.emplace_back(connection);
}

Status Watchdog::check() const {
  if (cancel_.stop_requested()) {
    return fail(usage_error("cancelled", "the query was cancelled", "run it again"));
  }
  if (!ended_.stop_requested()) return {};
  return fail(usage_error("time-limit", "the query ran longer than " + format_duration(limit_),
                          "ask for less, or have the limit raised"));
}

void Watchdog::watch(const std::stop_token& done) {
  constexpr Duration kAsGoodAsNever = 3650 * kDay;
  constexpr std::chrono::milliseconds kBetweenInterrupts(10);
  const auto end = [this] { ended_.request_stop(); };
  const std::stop_callback when_cancelled(cancel_, end);
  const std::stop_callback when_done(done, end);
  const auto never = [] { return false; };

  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  const Duration wait = limit_ != 0 ? std::min(limit_, kAsGoodAsNever) : kAsGoodAsNever;
  sleeper.wait_for(lock, token(), std::chrono::microseconds(wait), never);
  end();
  // DuckDB forgets an interrupt when its next statement starts.
  while (!done.stop_requested()) {
    for (const auto& connection : connections_) connection.interrupt();
    sleeper.wait_for(lock, done, kBetweenInterrupts, never);
  }
}

}  // namespace varve::query
