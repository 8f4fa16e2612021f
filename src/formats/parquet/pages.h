// The pages of one column of a row group. The Parquet library may throw from these calls.
#pragma once

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <memory>

#include "formats/parquet/input.h"

namespace varve::formats {

// Returns the library's reader of the column. Snappy's pages go through bytes/snappy.h.
std::shared_ptr<parquet::ColumnReader> open_column(parquet::RowGroupReader& group, int column,
                                                   const std::shared_ptr<ParquetInput>& input,
                                                   const parquet::ApplicationVersion& writer);

}  // namespace varve::formats
