// Tells the records that Varve itself has put in the lake from those of other writers. A table's
// settings describe the other writers' files, and would garble Varve's.
#pragma once

#include <string_view>

#include "base/error.h"
#include "store/object_store.h"

namespace varve::formats {

enum class Landed {
  No,
  // The record is UTF-8, and its values are spelled as a stream or another program sent them.
  AsReceived,
  // The record is UTF-8, with NULL as null, numbers as JSON numbers, and dates by ISO 8601.
  OwnSpelling,
};

// Looks for the members of base/origin.h that every landed record ends with, so the end of a record
// is enough to pass.
Landed how_landed(std::string_view record);

// Tells whether the last record of an uncompressed JSON Lines file is a landed one.
Result<bool> is_landed_file(store::ObjectReader& object);

}  // namespace varve::formats
