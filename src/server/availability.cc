#include "server/availability.h"

#include <algorithm>
#include <cmath>

namespace varve::server {

Duration Availability::down(bool planned) const {
  Duration sum = 0;
  for (const Outage& outage : outages) {
    if (outage.planned == planned) sum += outage.to - outage.from;
  }
  return sum;
}

double Availability::share() const {
  return static_cast<double>(period() - down()) / static_cast<double>(period());
}

Duration Availability::allowed(double target) const {
  return std::llround(static_cast<double>(period()) * (1 - target));
}

std::optional<Availability> measure(std::vector<Uptime> uptimes, Instant from, Instant to,
                                    Instant now) {
  if (uptimes.empty()) return std::nullopt;
  std::ranges::sort(uptimes, {}, &Uptime::from);
  Availability measured{std::max(from, uptimes.front().from), std::min(to, now)};
  if (measured.period() <= 0) return std::nullopt;

  Instant up_until = kBeginning;
  bool planned = false;
  const auto down_until = [&](Instant end) {
    const Outage outage{std::max(up_until, measured.from), std::min(end, measured.to), planned};
    if (outage.from < outage.to) measured.outages.push_back(outage);
  };
  for (const Uptime& uptime : uptimes) {
    down_until(uptime.from);
    const Instant end = uptime.lives_at(now) ? now : uptime.to;
    if (end < up_until) continue;
    up_until = end;
    planned = uptime.stopped;
  }
  down_until(measured.to);
  return measured;
}

std::optional<double> nines(double share) {
  if (share >= 1) return std::nullopt;
  // Round down, but allow for the error that 1 - 0.999 has in binary.
  return std::floor(-std::log10(1 - share) * 10 + 1e-6) / 10;
}

}  // namespace varve::server
