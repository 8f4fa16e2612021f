// The settings that a table's sampled files call for.
#pragma once

#include <string>
#include <vector>

#include "onboard/column_types.h"
#include "onboard/sample.h"
#include "onboard/setting.h"

namespace varve::onboard {

struct Proposal {
  std::string table;   // It is "source/table".
  bool usable = true;  // If it is false, the table's section is commented out.
  std::string mode = "snapshot";
  std::vector<std::string> key;
  std::vector<Setting> settings;
  std::vector<ProposedColumn> columns;
  std::vector<lake::File> sampled;  // These are the files of the days that were read whole.
  bool has_every_day = false;       // They are all that the table has.
};

Proposal propose(std::string table, Sample sample);

}  // namespace varve::onboard
