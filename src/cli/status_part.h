// A part of what `varve status` shows. To add one, list its function in commands/status.cc.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "history/workspace.h"

namespace varve::cli {

struct StatusPart {
  std::string name;                // Its member in --json. Empty if it has nothing to show.
  std::string json;                // That member's value.
  std::vector<std::string> lines;  // For people. The command makes them printable.
  bool alarming = false;           // The exit status is then 1.
};

using StatusSource = Result<StatusPart> (*)(const history::Workspace&, const Arguments&);

// Each table's deliveries.
Result<StatusPart> tables_status(const history::Workspace& workspace, const Arguments& arguments);

// Rows of cells as lines, each column as wide as its widest cell.
std::vector<std::string> aligned(std::vector<std::vector<std::string>> rows);

}  // namespace varve::cli
