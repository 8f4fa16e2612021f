// Places outside the lake and the history that a table's data goes to: archives and publications.
#pragma once

#include <string>
#include <string_view>

#include "history/workspace.h"

namespace varve::history {

struct Place {
  store::Location location;
  std::shared_ptr<store::ObjectStore> store;
};

// A JSON object with `url`, `region` and `endpoint`.
std::string place_to_json(const store::Location& place);
Result<store::Location> place_from_json(std::string_view text);

// Fails if the place overlaps one of the workspace's own, or if it or this process is outside the
// table's regions.
Status check_destination(const Workspace& workspace, const config::Table& table,
                         const Place& place);

}  // namespace varve::history
