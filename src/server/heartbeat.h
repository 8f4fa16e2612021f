// A server's record, in the history, of when it was up. docs/serve.md gives the stored form.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/object_store.h"

namespace varve::server {

// A stretch over which one server never missed its beat.
struct Uptime {
  static constexpr int kBeatsOfGrace = 3;

  Instant from = 0;
  Instant to = 0;  // It is the time of the last beat.
  Duration interval = 0;
  bool stopped = false;  // The server was asked to stop at `to`.

  // Tells whether the next beat may still come.
  [[nodiscard]] bool lives_at(Instant now) const {
    return !stopped && now - to <= kBeatsOfGrace * interval;
  }
};

// Returns the uptimes of all the servers that have shared this history.
Result<std::vector<Uptime>> read_uptimes(store::ObjectStore& history);

// Only one thread at a time may use a Heartbeat.
class Heartbeat {
 public:
  Heartbeat(std::shared_ptr<store::ObjectStore> history, Duration interval, Clock clock)
      : history_(std::move(history)), interval_(interval), clock_(std::move(clock)) {}

  // Call it each interval. If beats were missed or could not be written, a new stretch starts.
  Status beat() { return record(false); }

  // Marks the downtime that follows as planned.
  Status stop() { return record(true); }

 private:
  Status record(bool stopped);

  std::shared_ptr<store::ObjectStore> history_;
  Duration interval_;
  Clock clock_;
  std::string key_;
  Uptime recorded_;
};

}  // namespace varve::server
