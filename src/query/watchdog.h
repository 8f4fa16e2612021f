// Ends a query's work in this process when it is cancelled or its time is up.
#pragma once

#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "duck/database.h"
#include "worker/deadline.h"

namespace varve::query {

class Watchdog {
 public:
  explicit Watchdog(worker::Deadline deadline) : deadline_(std::move(deadline)) {}

  // Opens a connection whose statements the watchdog will end.
  Result<duck::Connection> connect(const duck::Database& database);

  [[nodiscard]] const worker::Deadline& deadline() const { return deadline_; }
  [[nodiscard]] Status check() const { return deadline_.check(); }

 private:
  void watch(const std::stop_token& done);

  const worker::Deadline deadline_;
  std::mutex mutex_;
  std::vector<duck::Connection> connections_;
  std::jthread thread_;  // It starts with the first connection.
};

}  // namespace varve::query
