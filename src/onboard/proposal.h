// The settings that a table's sampled files call for.
#pragma once

#include <string>
#include <vector>

#include "onboard/sample.h"

namespace varve::onboard {

// A line of varve.toml, under a comment that gives the reason.
struct Setting {
  enum Tone : uint8_t { Plain, Notice, Warning };  // The last two are also told to the user.

  std::string reason;
  // It is empty if there is nothing to set, and is commented out if it is only advice.
  std::string line;
  Tone tone = Notice;
};

struct Proposal {
  std::string table;   // It is "source/table".
  bool usable = true;  // If it is false, the table's section is commented out.
  std::string mode = "snapshot";
  std::vector<std::string> key;
  std::vector<Setting> settings;
  std::vector<std::pair<std::string, Type>> columns;
};

Proposal propose(std::string table, Sample sample);

}  // namespace varve::onboard
