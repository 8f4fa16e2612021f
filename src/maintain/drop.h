// Deleting the history of a table that varve.toml no longer lists.
#pragma once

#include <string>
#include <vector>

#include "table/workspace.h"

namespace varve::maintain {

// Returns the histories in the primary that no table of varve.toml uses, in order of name.
Result<std::vector<config::TableName>> unlisted_histories(const table::Workspace& workspace);

struct Dropping {
  config::TableName table;
  std::string reason;
  bool plan = false;
};

struct Dropped {
  struct Copy {
    std::string url;
    uint64_t files = 0;
    uint64_t bytes = 0;
  };
  // The primary's copy is first. With `plan`, these are the copies that would be deleted.
  std::vector<Copy> copies;

  // These say why a replica may still have the table. Dropping it again finishes the work.
  std::vector<Error> unfinished;
};

// Records who dropped it and why, then deletes it from the primary and from each replica, with the
// error records that `ingest` kept beside it. Raw files stay.
Result<Dropped> drop(const table::Workspace& workspace, const Dropping& job);

}  // namespace varve::maintain
