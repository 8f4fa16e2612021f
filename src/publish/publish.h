// A view of a table as a plain Delta table, for other engines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/place.h"
#include "table/table.h"

namespace varve::publish {

struct Job {
  table::Place place;
  // For a place that the settings list, this is its `view`. Such a place keeps the files that have
  // not changed, and keeps replaced ones for a while. Any other gets all of `t__history` anew, and
  // loses its old files at once, so that the folder also reads as plain Parquet.
  std::optional<std::string> listed_view;
  bool plan = false;
  bool forgets = false;  // It deletes all earlier versions, as it does by itself after an erasure.
};

struct Published {
  uint64_t rows = 0;
  bool changed = false;
  std::vector<std::string> replaced;  // These are the URLs of the files that were replaced.
  uint64_t files_written = 0;
  uint64_t bytes_written = 0;
};

// Brings the place up to date in one commit, and refuses one that holds anything else. The history
// records the place first, for an erasure's receipt.
Result<Published> publish(const table::Workspace& workspace, const config::Table& settings,
                          const Job& job);

struct Standing {
  bool is_current = false;
  std::optional<Instant> as_of;  // This is the system time of the last load that it has.
};

// Tells how far a listed place has come. It fails where publish() would refuse.
Result<Standing> standing_of(const table::Workspace& workspace, const config::Table& settings,
                             const Job& job);

}  // namespace varve::publish
