// A snapshot, to and from the Parquet file that lets a reader skip the commits before it.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "delta/actions.h"

namespace varve::delta {

struct Checkpoint {
  std::string bytes;
  size_t actions = 0;
};

Result<Checkpoint> make_checkpoint(const Snapshot& snapshot);

// The snapshot that it returns has no token, because only the commit's own file holds that.
Result<Snapshot> parse_checkpoint(std::string_view bytes, int64_t version);

}  // namespace varve::delta
