#include "formats/parquet/calendar.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <charconv>

#include "base/time.h"

namespace varve::formats {
namespace {

constexpr int64_t kFirstGregorianDay = -141'427;  // 1582-10-15

int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// Returns the Gregorian day that has the same year, month and day as `day` has in the Julian
// calendar. A 29 February that only the Julian calendar has becomes 1 March, as it does in Spark.
int64_t same_date_in_gregorian(int64_t day) {
  // Years are counted from 1 March, so that a leap day is the last of its year.
  constexpr int64_t kJulianStart = -719'470, kGregorianStart = -719'468;  // 0000-03-01
  const int64_t since_start = day - kJulianStart;
  const int64_t year = floor_divide(4 * since_start + 3, 1461);
  return kGregorianStart + since_start - floor_divide(year, 100) + floor_divide(year, 400);
}

template <class T>
arrow::Result<std::shared_ptr<arrow::Buffer>> rebased_values(const arrow::ArrayData& array,
                                                             int64_t ticks_per_day) {
  // Writers use the lowest number of all to mean "minus infinity".
  constexpr int64_t kEarliestDay = -100'000'000;
  ARROW_ASSIGN_OR_RAISE(auto copy, array.buffers[1]->CopySlice(0, array.buffers[1]->size()));
  for (T& value : copy->mutable_span_as<T>()) {
    const int64_t day = floor_divide(value, ticks_per_day);
    if (day < kFirstGregorianDay && day > kEarliestDay)
      value += static_cast<T>((same_date_in_gregorian(day) - day) * ticks_per_day);
  }
  return copy;
}

int64_t ticks_per_day(const arrow::DataType& timestamp) {
  int64_t ticks = kDay / kSecond;
  for (int i = 0; i < static_cast<const arrow::TimestampType&>(timestamp).unit(); ++i)
    ticks *= 1000;
  return ticks;
}

// Says which of a writer's columns are Julian.
struct Writer {
  bool dates = false;  // It also covers timestamps of 64 bits.
  bool int96 = false;
  bool is_spark = false;

  static Writer of(const arrow::KeyValueMetadata& notes) {
    if (notes.Get("writer.date.proleptic").ValueOr("") == "false") return {true, true};
    const std::string version = notes.Get("org.apache.spark.version").ValueOr("");
    // Spark names its version from 2.4.6 on, and has always left its schema.
    if (version.empty() && !notes.Contains("org.apache.spark.sql.parquet.row.metadata")) return {};
    std::pair<int, int> number;
    const char* const end = version.data() + version.size();
    const char* const dot = std::from_chars(version.data(), end, number.first).ptr;
    if (dot != end) std::from_chars(dot + 1, end, number.second);
    return {number < std::pair(3, 0) || notes.Contains("org.apache.spark.legacyDateTime"),
            number < std::pair(3, 1) || notes.Contains("org.apache.spark.legacyINT96"), true};
  }

  [[nodiscard]] bool is_julian(const parquet::ColumnDescriptor& column) const {
    if (column.physical_type() == parquet::Type::INT96) return int96;
    const parquet::LogicalType& type = *column.logical_type();
    if (!type.is_timestamp()) return dates && type.is_date();
    // Spark's timestamps without a zone came after its change of calendar.
    return dates && (!is_spark ||
                     static_cast<const parquet::TimestampLogicalType&>(type).is_adjusted_to_utc());
  }
};

}  // namespace

LegacyCalendar::LegacyCalendar(const parquet::FileMetaData& file) {
  if (!file.key_value_metadata()) return;
  const Writer writer = Writer::of(*file.key_value_metadata());
  for (int i = 0; i < file.num_columns(); ++i)
    is_julian_.push_back(writer.is_julian(*file.schema()->Column(i)));
  if (!std::ranges::contains(is_julian_, true)) is_julian_.clear();
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> LegacyCalendar::rebase(
    std::shared_ptr<arrow::RecordBatch> batch) const {
  if (!batch || is_julian_.empty()) return batch;
  arrow::ArrayDataVector columns;
  size_t leaf = 0;
  for (const auto& column : batch->column_data()) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), rebase(*column, leaf));
  }
  return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
}

// Arrays without children come in the order of the file's leaf columns, which `leaf` counts.
arrow::Result<std::shared_ptr<arrow::ArrayData>> LegacyCalendar::rebase(
    const arrow::ArrayData& array, size_t& leaf) const {
  auto copy = array.Copy();
  for (auto& child : copy->child_data) {
    ARROW_ASSIGN_OR_RAISE(child, rebase(*child, leaf));
  }
  if (!array.child_data.empty() || !is_julian_.at(leaf++) || array.length == 0) return copy;
  if (array.type->id() == arrow::Type::DATE32) {
    ARROW_ASSIGN_OR_RAISE(copy->buffers[1], rebased_values<int32_t>(array, 1));
  } else if (array.type->id() == arrow::Type::TIMESTAMP) {
    ARROW_ASSIGN_OR_RAISE(copy->buffers[1],
                          rebased_values<int64_t>(array, ticks_per_day(*array.type)));
  }
  return copy;
}

}  // namespace varve::formats
