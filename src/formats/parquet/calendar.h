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

  // Decides which columns use the old calendar from what the file says of its writer.
  explicit LegacyCalendar(const parquet::FileMetaData& file);

  // Returns the batch with each date and timestamp moved to the day that its writer meant. The
  // batch must have all of the file's columns.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::RecordBatch>> rebase(
      std::shared_ptr<arrow::RecordBatch> batch) const;

 private:
  arrow::Result<std::shared_ptr<arrow::ArrayData>> rebase(const arrow::ArrayData& array,
                                                          size_t& leaf) const;

  // It has a flag for each leaf column of the file, or is empty if none is Julian.
  std::vector<bool> is_julian_;
};

}  // namespace varve::formats
