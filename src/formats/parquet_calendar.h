// Spark before version 3, Spark in its legacy mode, and Hive count the days before 15 October 1582
// by the Julian calendar. Read as Parquet's own, their 0001-01-01 would be 0000-12-30.
#pragma once

#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include <memory>
#include <vector>

namespace varve::formats {

class LegacyCalendar {
 public:
  LegacyCalendar() = default;

  // Goes by what the file says of its writer.
  explicit LegacyCalendar(const parquet::FileMetaData& file);

  // The batch with each date and timestamp moved to the day that its writer meant. The batch must
  // have all of the file's columns.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::RecordBatch>> rebase(
      std::shared_ptr<arrow::RecordBatch> batch) const;

 private:
  arrow::Result<std::shared_ptr<arrow::ArrayData>> rebase(const arrow::ArrayData& array,
                                                          size_t& leaf) const;

  std::vector<bool> is_julian_;  // For each of the file's leaf columns. Empty if none is.
};

}  // namespace varve::formats
