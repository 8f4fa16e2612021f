#include "query/watchdog.h"

#include "base/parallel.h"

namespace varve::query {

Result<duck::Connection> Watchdog::connect(const duck::Database& database) {
  const duck::Connection connection = TRY(database.connect());
  const std::scoped_lock lock(mutex_);
  if (connections_.empty() && (deadline_.limit != 0 || deadline_.cancel.stop_possible()))
    thread_ = std::jthread([this](const std::stop_token& done) { watch(done); });
  return connections_.emplace_back(connection);
}

// DuckDB forgets an interrupt when its next statement starts, so this goes on sending them.
void Watchdog::watch(const std::stop_token& done) {
  while (sleep_unless_stopped(done, worker::Deadline::kTick)) {
    if (check()) continue;
    const std::scoped_lock lock(mutex_);
    for (const auto& connection : connections_) connection.interrupt();
  }
}

}  // namespace varve::query
