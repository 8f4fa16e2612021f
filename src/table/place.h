// Places outside the lake and the history that a table's data goes to: archives and publications.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/table.h"
#include "table/workspace.h"

namespace varve::table {

struct Place {
  store::Location location;
  std::shared_ptr<store::ObjectStore> store;
};

// These write and read a place as a JSON object with `url`, `region` and `endpoint`.
std::string place_to_json(const store::Location& place);
Result<store::Location> place_from_json(std::string_view text);

// A history's log records each place that its data has gone to as one of these prefixes, followed
// by the place.
inline constexpr std::string_view kPublishedTo = "varve.published ";
inline constexpr std::string_view kArchivedTo = "varve.archived ";

// These let a published table be searched. Each file's name starts with the prefix, and the field
// metadata kPublishedName holds the user's name for a column.
inline constexpr std::string_view kPublishedPrefix = "varve-";
inline constexpr const char* kPublishedName = "varve.name";

// Call this before anything is written to the place, so that an erasure looks there even if the
// writing is cut short.
Status record_place(Table& table, std::string_view use, const store::Location& place);

// Returns each place that was recorded for this use, as JSON.
std::vector<std::string> recorded_places(const Table& table, std::string_view use);

}  // namespace varve::table
