// What the binary forms of values have in common, to the client and from it.
#pragma once

#include "base/time.h"

namespace varve::server::postgres {

// Dates and timestamps count from 2000-01-01.
inline constexpr Day kEpochDay = 10'957;

// A numeric is digits in base 10,000, after a header that holds one of these signs.
inline constexpr size_t kNumericDigits = 4;
inline constexpr uint16_t kNumericPlus = 0, kNumericMinus = 0x4000;

inline constexpr char kJsonbVersion = 1;

}  // namespace varve::server::postgres
