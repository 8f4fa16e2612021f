// Availability over a period, from the servers' heartbeats. This code does no I/O.
#pragma once

#include <optional>
#include <vector>

#include "server/heartbeat.h"

namespace varve::server {

// A stretch in which no server was up.
struct Outage {
  Instant from;
  Instant to;
  bool planned;  // The last server up was asked to stop.

  bool operator==(const Outage&) const = default;
};

struct Availability {
  Instant from = 0;
  Instant to = 0;
  std::vector<Outage> outages;

  [[nodiscard]] Duration period() const { return to - from; }
  [[nodiscard]] Duration down(bool planned) const;
  [[nodiscard]] Duration down() const { return down(true) + down(false); }

  // Returns the share of the period in which a server was up.
  [[nodiscard]] double share() const;

  // Returns the downtime that a share of `target` allows in this period.
  [[nodiscard]] Duration allowed(double target) const;
};

// The period is cut to start at the first heartbeat and end by `now`. It returns nothing if no time
// is left.
std::optional<Availability> measure(std::vector<Uptime> uptimes, Instant from, Instant to,
                                    Instant now);

// Returns 3 for 99.9%, 3.2 for 99.94%, and nothing for 100%.
std::optional<double> nines(double share);

}  // namespace varve::server
