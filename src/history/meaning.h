// Holding today's settings against those that a table was loaded under.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "history/shape.h"

namespace varve::history {

// The first setting under which `settings` would give the stored rows another meaning, if any.
// Nothing more can be loaded then, short of a rebuild.
std::optional<std::string> changed_meaning(std::span<const Shape> shapes,
                                           const config::Table& settings);

// What `settings` change of a shape while every row keeps its meaning, each as a phrase such as
// "'name' is renamed to 'title'". The next load takes these, even if it has no delivery.
std::vector<std::string> alterations(const Shape& shape, const config::Table& settings);

}  // namespace varve::history
