// When a table's deliveries are expected.
#pragma once

#include <bitset>
#include <optional>
#include <set>

#include "base/time.h"

namespace varve::config {

class Section;

struct Schedule {
  std::optional<Duration> every;   // If it is empty, no delivery is ever overdue.
  std::bitset<7> weekdays = 0x7F;  // Monday is first. At least one is set.
  std::set<Day> holidays;
  std::optional<Duration> by;  // It is a time of day, in the table's `time_zone`.

  [[nodiscard]] bool expects(Day day) const;

  // Returns `day` if a delivery is expected on it, and otherwise the next day on which one is.
  [[nodiscard]] Day first_from(Day day) const;
};

// Reads `expect_every`, `expect_on`, `holidays` and `expect_by` from a table's section.
Schedule read_schedule(Section& section);

}  // namespace varve::config
