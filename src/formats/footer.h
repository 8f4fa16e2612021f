// Leaving out the last records of a file of any format.
#pragma once

#include <memory>

#include "formats/records.h"

namespace varve::formats {

// The result cannot be cut into pieces, since no piece knows how many records follow it.
std::unique_ptr<RecordFile> without_footer(std::unique_ptr<RecordFile> file, size_t rows);

}  // namespace varve::formats
