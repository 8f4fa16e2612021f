// Arrow's columns to the records of parquet_record.h.
#pragma once

#include "formats/parquet_record.h"

namespace arrow {
class DataType;
class RecordBatch;
}  // namespace arrow

namespace varve::formats {

// An array of strings with this many spare bytes after the last is made into records sooner.
inline constexpr size_t kStringSlack = 48;

CellType cell_type(const arrow::DataType& type);

// Replaces the chunk's bytes and spans.
Status write_records(const arrow::RecordBatch& batch, Chunk& chunk);

}  // namespace varve::formats
