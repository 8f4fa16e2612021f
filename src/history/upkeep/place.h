// Places outside the lake and the history that a table's data goes to: archives and publications.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "history/table.h"
#include "history/workspace.h"

namespace varve::history {

struct Place {
  store::Location location;
  std::shared_ptr<store::ObjectStore> store;
};

// A JSON object with `url`, `region` and `endpoint`.
std::string place_to_json(const store::Location& place);
Result<store::Location> place_from_json(std::string_view text);

// How a history's log names the places that its data has gone to: one of these, then the place.
inline constexpr std::string_view kPublishedTo = "varve.published ";
inline constexpr std::string_view kArchivedTo = "varve.archived ";

// Call this before anything is written to the place, so that an erasure looks there even if the
// writing is cut short.
Status record_place(Table& table, std::string_view use, const store::Location& place);

// Each as JSON.
std::vector<std::string> recorded_places(const Table& table, std::string_view use);

// Fails if the place overlaps one of the workspace's own, or if it or this process is outside the
// table's regions.
Status check_destination(const Workspace& workspace, const config::Table& table,
                         const Place& place);

}  // namespace varve::history
