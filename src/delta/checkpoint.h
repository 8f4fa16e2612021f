// A snapshot, to and from the Parquet file that lets a reader skip the commits before it.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "delta/actions.h"

namespace varve::delta {

struct Checkpoint {
  std::string bytes;
  size_t actions = 0;
};

// For each file that was removed, it has the time of that. VACUUM takes a file that a checkpoint
// neither has nor lists here for a stray, and deletes it under the readers of earlier versions.
using Tombstones = std::map<std::string, Instant>;

Result<Checkpoint> make_checkpoint(const Snapshot& snapshot, const Tombstones& tombstones = {});

Result<Tombstones> parse_tombstones(std::string_view bytes);

// The snapshot that it returns has no token, because only the commit's own file holds that.
Result<Snapshot> parse_checkpoint(std::string_view bytes, int64_t version);

}  // namespace varve::delta
