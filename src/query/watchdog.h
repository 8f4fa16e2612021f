// Ends a query when it is cancelled or its time is up.
#pragma once

#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/time.h"
#include "duck/database.h"

namespace varve::query {

class Watchdog {
 public:
  // A `limit` of 0 means no limit.
  Watchdog(Duration limit, const std::stop_token& cancel);

  // Opens a connection whose statements the watchdog will end.
  Result<duck::Connection> connect(const duck::Database& database);

  // Returns a token that is stopped when the query is to end, for other waits to use.
  [[nodiscard]] std::stop_token token() const { return ended_.get_token(); }

  // Fails with cancelled or time-limit, once the query is to end.
  [[nodiscard]] Status check() const;

 private:
  void watch(const std::stop_token& done);

  Duration limit_;
  std::stop_token cancel_;
  std::stop_source ended_;
  std::mutex mutex_;
  std::vector<duck::Connection> connections_;
  std::jthread thread_;
};

}  // namespace varve::query
