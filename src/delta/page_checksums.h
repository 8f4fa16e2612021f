// Checks the pages of a Parquet column against their checksums. The library can do it too, but that
// takes a quarter of the time of a scan.
#pragma once

#include <cstdint>
#include <string_view>

namespace varve::delta {

// What a file's footer says of a column's pages, whose own headers have no checksum.
struct ChunkSummary {
  int64_t values = 0;
  uint32_t encodings = 0;  // It has a bit for each of Parquet's numbers.
};

// Returns false unless `chunk` is a series of pages that match their checksums and the summary. A
// page that has no checksum passes that test.
bool has_sound_pages(std::string_view chunk, ChunkSummary summary);

}  // namespace varve::delta
