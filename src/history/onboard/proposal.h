// The settings that a table's sampled files call for.
#pragma once

#include <string>
#include <vector>

#include "history/onboard/sample.h"

namespace varve::history {

// A line of varve.toml, under a comment that gives the reason.
struct Setting {
  enum Tone : uint8_t { Plain, Notice, Warning };  // The last two are also told to the user.

  std::string reason;
  std::string line;  // Empty if there is nothing to set; itself a comment if it is only advice.
  Tone tone = Notice;
};

struct Proposal {
  std::string table;   // "source/table".
  bool usable = true;  // If not, its section is commented out.
  std::string mode = "snapshot";
  std::vector<std::string> key;
  std::vector<Setting> settings;
  std::vector<std::pair<std::string, Type>> columns;
};

Proposal propose(std::string table, Sample sample);

// In quotes, as TOML reads it back.
std::string toml_string(std::string_view text);

}  // namespace varve::history
