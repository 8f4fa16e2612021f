// Tells the records that Varve itself has put in the lake from those of other writers. A table's
// settings describe the other writers' files, and would garble Varve's.
#pragma once

#include <string_view>

#include "base/error.h"
#include "store/object_store.h"

namespace varve::formats {

enum class Landed {
  No,
  AsReceived,   // UTF-8, but its values are spelled as a stream or another program sent them.
  OwnSpelling,  // UTF-8, with NULL as null, numbers as JSON numbers, and dates by ISO 8601.
};

// Goes by the members of base/origin.h that every landed record ends with, so the end of a record
// is enough.
Landed how_landed(std::string_view record);

// Whether the last record of an uncompressed JSON Lines file is a landed one.
Result<bool> is_landed_file(store::ObjectReader& object);

}  // namespace varve::formats
