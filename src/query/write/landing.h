// A write's records as a new part of today's delivery.
#pragma once

#include <string>

#include "table/workspace.h"

namespace varve::query {

struct Landing {
  std::string records;  // They are JSON Lines.
  std::string user;
  std::string reason;
  Instant time = 0;
};

// Puts the file in the lake, loads it, and returns its name. The load is rehearsed first, and a
// file that it would refuse is never written, since that would hold up the whole day: the error is
// then of the kind Data, and may quote any value of the table.
Result<std::string> land(const table::Workspace& workspace, const config::Table& settings,
                         const Landing& landing);

}  // namespace varve::query
