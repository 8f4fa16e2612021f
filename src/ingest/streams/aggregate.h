// The Kinesis Producer Library packs many users' records into one of the stream's.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace varve::ingest::streams {

struct UserRecord {
  std::string_view partition_key;
  std::string_view data;
};

// Views of `data`, in order. Nothing unless it has an aggregate's magic number, MD5 and structure.
std::optional<std::vector<UserRecord>> unpack_aggregate(std::string_view data);

}  // namespace varve::ingest::streams
