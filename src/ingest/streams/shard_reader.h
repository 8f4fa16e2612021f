// Reading one shard from its checkpoint.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ingest/streams/pace.h"
#include "ingest/streams/shard_source.h"

namespace varve::ingest::streams {

struct ShardReading {
  ShardSource& source;
  Pace& pace;
  std::string uri;
  std::function<std::optional<Shard>()> as_listed;  // Nothing once it has expired.
  std::function<void(const Error&)> warn;
};

// Completes at the end of a closed shard or, unless continuous, once it has caught up.
Result<Ending> read_shard(const ShardReading& reading, TaskRun& run, Position position);

}  // namespace varve::ingest::streams
