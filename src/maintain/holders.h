// The files outside the history that hold an entity, for an erasure's receipt.
#pragma once

#include <string>
#include <vector>

#include "table/workspace.h"

namespace varve::maintain {

struct Holders {
  // These are the URLs of files in the lake, the archives and the replicas.
  std::vector<std::string> raw;
  std::vector<std::string> published;  // These are the URLs of published files.
  std::vector<std::string> working;    // These are the URLs of the files that mentions.h describes.
  // These files and places could not be read, and may hold the entity too.
  std::vector<Error> unread;
};

// Reads every raw and published file of the table: history knows neither the versions that were
// never loaded, nor which part of an unchanged day held a row.
Result<Holders> find_holders(const table::Workspace& workspace, const config::Table& settings,
                             const config::Named<std::string>& key);

}  // namespace varve::maintain
