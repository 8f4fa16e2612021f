// One choice that `init` makes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"
#include "config/toml.h"

namespace varve::onboard {

// A line of varve.toml, under a comment that gives the reason.
struct Setting {
  enum Tone : uint8_t { Plain, Notice, Warning };  // The last two are also told to the user.

  std::string reason;
  // It is empty if there is nothing to set, and is commented out if it is only advice.
  std::string line;
  Tone tone = Notice;
};

inline std::string toml_list(std::vector<std::string> items) {
  for (std::string& item : items) item = config::toml_string(item);
  return "[" + join(items) + "]";
}

}  // namespace varve::onboard
