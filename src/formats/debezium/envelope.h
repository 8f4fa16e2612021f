// Rows out of Debezium's change events, as Kafka Connect's JSON converter writes them.
#pragma once

#include <memory>
#include <string_view>

#include "formats/records.h"

namespace varve::formats {

// Returns a file whose fields are those of each event's row, and then those of base/debezium.h. It
// fails unless the file's records are JSON.
Result<std::unique_ptr<RecordFile>> out_of_envelopes(std::unique_ptr<RecordFile> file);

// Tells whether a whole record is the empty value that follows a delete.
bool is_tombstone(std::string_view record);

}  // namespace varve::formats
