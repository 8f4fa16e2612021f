// One row group of a Parquet file, as batches of Arrow arrays. The Parquet library may throw from
// these calls.
#pragma once

#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>

#include <memory>
#include <vector>

#include "formats/parquet/input.h"

namespace varve::formats {

class GroupBatches {
 public:
  static arrow::Result<GroupBatches> open(parquet::arrow::FileReader& file,
                                          const std::shared_ptr<ParquetInput>& input, int group);

  // Returns the next batch, or null after the last.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> next();

 private:
  Expansion* expansion_ = nullptr;
  std::shared_ptr<arrow::Schema> schema_;
  int64_t batch_rows_ = 0;
  int64_t rows_left_ = 0;

  // Arrow's reader takes several times as long over flat strings and numbers as it needs to, so
  // each such column has a reader of its own here. The entries of the other columns are null.
  std::vector<std::shared_ptr<parquet::ColumnReader>> flat_;
  std::unique_ptr<arrow::RecordBatchReader> others_;
};

}  // namespace varve::formats
