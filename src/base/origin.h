// The members that `varve ingest` adds to each record that it lands, saying where it came from.
//
// They are lineage, not data. An `append` table has them as columns. A table with a key leaves
// them in the lake's file, unless varve.toml declares them, so that a row read again from another
// place is not a new version.
#pragma once

#include <string_view>

namespace varve::origin {

inline constexpr std::string_view kDataset = "_origin_dataset";
inline constexpr std::string_view kUri = "_origin_uri";  // An object, queue, shard or segment.
inline constexpr std::string_view kOffset = "_origin_offset";  // A byte offset or sequence number.
inline constexpr std::string_view kId = "_origin_id";          // Streams only.
inline constexpr std::string_view kTime = "_origin_time";      // Streams only.

constexpr bool is_column(std::string_view folded_name) {
  return folded_name.starts_with("_origin_");
}

}  // namespace varve::origin
