// How the explanations spell times in JSON.
#pragma once

#include <optional>

#include "base/json.h"
#include "base/time.h"

namespace varve::explain {

// Returns null if there is no time, or for an open end.
inline Json instant_json(std::optional<Instant> time) {
  return time && *time != kForever ? Json(format_instant(*time)) : Json();
}

inline Json seconds_json(std::optional<Duration> span) {
  return span ? Json(static_cast<double>(*span) / kSecond) : Json();
}

}  // namespace varve::explain
