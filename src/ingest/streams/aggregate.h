// The Kinesis Producer Library packs many users' records into one of the stream's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace varve::ingest::streams {

struct UserRecord {
  std::string_view partition_key;
  std::string_view data;
  std::string_view explicit_hash_key;

  // Returns the number that says which shard the record is meant for, in decimal digits.
  [[nodiscard]] std::string hash_key() const;
};

// Returns the users' records in order, as views of `data`. It returns nothing unless `data` has an
// aggregate's magic number, MD5 and structure.
std::optional<std::vector<UserRecord>> unpack_aggregate(std::string_view data);

}  // namespace varve::ingest::streams
