// Converting Arrow's columns to the records that record.h describes.
#pragma once

#include "formats/parquet/record.h"

namespace arrow {
class DataType;
class RecordBatch;
}  // namespace arrow

namespace varve::formats {

// A string array is converted faster if its buffer has this many spare bytes after the last string.
inline constexpr size_t kStringSlack = 48;

CellType cell_type(const arrow::DataType& type);

// Writes the batch's rows as records, replacing the chunk's bytes and spans. With a sieve, it does
// as RecordFile::next_wanted says.
Status write_records(const arrow::RecordBatch& batch, Hash128 salt, const Sieve& sieve,
                     Chunk& chunk);

}  // namespace varve::formats
