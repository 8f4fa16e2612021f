// Reading one shard from its checkpoint.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ingest/streams/pace.h"
#include "ingest/streams/shard_source.h"

namespace varve::ingest::streams {

struct ShardContext {
  ShardSource& source;
  Pace& pace;
  std::string uri;
  // It returns nothing once the shard has expired.
  std::function<std::optional<Shard>()> as_listed;
  std::function<Status()> check_stream;  // It fails if the stream has been made again.
  std::function<void(const Error&)> warn;
};

// Completes at the end of a closed shard or, unless continuous, once it has caught up.
Result<Ending> read_shard(const ShardContext& context, TaskRun& run, Position position);

}  // namespace varve::ingest::streams
