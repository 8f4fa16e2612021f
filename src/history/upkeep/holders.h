// The files outside the history that hold an entity, for an erasure's receipt.
#pragma once

#include <string>
#include <vector>

#include "history/workspace.h"

namespace varve::history {

struct Holders {
  std::vector<std::string> raw;        // URLs, in the lake, the archives and the replicas.
  std::vector<std::string> published;  // URLs.
  std::vector<Error> unread;           // Files and places that may hold it too.
};

// Reads every raw and published file of the table: history knows neither the versions that were
// never loaded, nor which part of an unchanged day held a row.
Result<Holders> find_holders(const Workspace& workspace, const config::Table& settings,
                             const config::Named<std::string>& key);

}  // namespace varve::history
