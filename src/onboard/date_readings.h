// The ways in which some slots of exports' paths can be read as a date or a time.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/name_pattern.h"
#include "onboard/path_shape.h"

namespace varve::onboard {

using Shapes = std::span<const PathShape* const>;  // They all have one outline.

struct Reading {
  // A lower one is less likely to be some other number by chance.
  enum Doubt : uint8_t { Whole, Short, YearAlone, FourDigits };

  size_t first = 0;                     // It is the first of the slots.
  std::vector<std::string> directives;  // There is one for each slot.
  Doubt doubt = Whole;
  std::vector<std::optional<config::NamedTime>> times;  // There is one for each path.

  [[nodiscard]] size_t end() const { return first + directives.size(); }
  [[nodiscard]] size_t fits() const;
};

// Returns the readings that give a date to any of the paths, the likeliest first.
std::vector<Reading> date_readings(Shapes paths, Day today);

// Returns the reading of a time of day that starts at this slot in every path, if there is one.
std::optional<Reading> time_reading(Shapes paths, size_t first);

}  // namespace varve::onboard
