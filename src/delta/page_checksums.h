// Checks the pages of a Parquet column against their checksums. The library can do it too, but that
// takes a quarter of the time of a scan.
#pragma once

#include <string_view>

namespace varve::delta {

// Returns false if a page does not match its checksum, or if `chunk` is not a series of pages. A
// page that has no checksum passes.
bool has_sound_pages(std::string_view chunk);

}  // namespace varve::delta
