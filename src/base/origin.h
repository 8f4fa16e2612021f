// The members that `varve ingest` adds to each record that it lands, saying where it came from.
//
// They are lineage, not data. A row read again from another place is never a new version. A
// `snapshot` table leaves them in the lake's file, unless varve.toml declares them; the others have
// them as columns. Since they are in the files, every run and rebuild reads the same from them.
#pragma once

#include <string_view>

namespace varve::origin {

inline constexpr std::string_view kDataset = "_origin_dataset";
// It holds the handler's command, if the dataset has a handler.
inline constexpr std::string_view kHandler = "_origin_handler";
// It names the object, queue, shard or segment that was read.
inline constexpr std::string_view kUri = "_origin_uri";
// It holds a byte offset or sequence number.
inline constexpr std::string_view kOffset = "_origin_offset";
inline constexpr std::string_view kId = "_origin_id";  // Only records of streams have it.
// Of ingested records, only those of streams have it.
inline constexpr std::string_view kTime = "_origin_time";
// It holds a partition key or message group.
inline constexpr std::string_view kKey = "_origin_key";

// Marks a record whose values `ingest` has put in Varve's own spelling. It is never a column.
inline constexpr std::string_view kSpelling = "_origin_spelling";

// Of ingested records, only those from DynamoDB have kOp. In `changes` mode, kTime stands in for
// `time` and kRemove for `deleted`.
inline constexpr std::string_view kOp = "_origin_op";
inline constexpr std::string_view kRemove = "REMOVE";
// A scanned record is ordered before the changes of the same instant.
inline constexpr std::string_view kScan = "SCAN";

// A record that SQL wrote has this, kTime and, for a DELETE, kOp.
inline constexpr std::string_view kUser = "_origin_user";

constexpr bool is_of_write(std::string_view folded_name) {
  return folded_name == kUser || folded_name == kTime || folded_name == kOp;
}

constexpr bool is_column(std::string_view folded_name) {
  return folded_name.starts_with("_origin_");
}

}  // namespace varve::origin
