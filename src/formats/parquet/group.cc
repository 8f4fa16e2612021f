#include "formats/parquet/group.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <limits>

#include "base/row.h"
#include "formats/parquet/batch.h"

namespace varve::formats {
namespace {

bool is_plain_string(const parquet::arrow::SchemaField& field) {
  const arrow::Type::type id = field.field->type()->id();
  return field.is_leaf() && field.level_info.rep_level == 0 && field.level_info.def_level <= 1 &&
         (id == arrow::Type::STRING || id == arrow::Type::BINARY);
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

class OwnedBytes final : public arrow::Buffer {
 public:
  explicit OwnedBytes(varve::Buffer<char> bytes)
      : arrow::Buffer(bytes.bytes()), bytes_(std::move(bytes)) {}

 private:
  varve::Buffer<char> bytes_;
};

arrow::Result<std::shared_ptr<arrow::Array>> read_strings(
    parquet::ColumnReader& column, const std::shared_ptr<arrow::DataType>& type, int64_t rows) {
  Buffer<int16_t> present;
  present.assign(rows, 1);
  Buffer<parquet::ByteArray> values(rows);
  Buffer<char> text;
  std::vector<int32_t> offsets(rows + 1);
  std::vector<uint8_t> valid(arrow::bit_util::BytesForBits(rows));
  // The values point into a page, so each read's are copied before the next.
  for (int64_t row = 0, count = 0; row < rows;) {
    const int64_t read = static_cast<parquet::ByteArrayReader&>(column).ReadBatch(
        rows - row, &present[row], nullptr, values.data(), &count);
    size_t size = 0;
    for (const parquet::ByteArray& value : std::span(values.data(), count)) size += value.len;
    const bool agrees = std::count(&present[row], &present[row] + read, 1) == count;
    if (read == 0 || !agrees || text.size() + size > std::numeric_limits<int32_t>::max())
      return arrow::Status::Invalid("a column of strings ends early, or is too large");
    char* out = text.extend(size);
    const parquet::ByteArray* value = values.data();
    for (const int64_t end = row + read; row < end; ++row) {
      if (present[row] == 1) {
        copy_cell(std::string_view(*value), out);
        out += value++->len;
        arrow::bit_util::SetBit(valid.data(), row);
      }
      offsets[row + 1] = static_cast<int32_t>(out - text.data());
    }
  }
  std::fill_n(text.extend(kStringSlack), kStringSlack, 0);
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, rows,
      {arrow::Buffer::FromVector(std::move(valid)), arrow::Buffer::FromVector(std::move(offsets)),
       std::make_shared<OwnedBytes>(std::move(text))}));
}

}  // namespace

arrow::Result<GroupBatches> GroupBatches::open(parquet::arrow::FileReader& file, int group) {
  GroupBatches batches;
  ARROW_RETURN_NOT_OK(file.GetSchema(&batches.schema_));
  const auto columns = file.parquet_reader()->RowGroup(group);
  batches.batch_rows_ = file.properties().batch_size();
  batches.rows_left_ = columns->metadata()->num_rows();
  std::vector<int> other_leaves;
  for (const auto& field : file.manifest().schema_fields) {
    auto& own = batches.strings_.emplace_back();
    if (is_plain_string(field)) own = columns->Column(field.column_index);
    if (own && own->type() != parquet::Type::BYTE_ARRAY) own = nullptr;
    if (!own) add_leaves(field, other_leaves);
  }
  if (!other_leaves.empty()) {
    ARROW_ASSIGN_OR_RAISE(batches.others_, file.GetRecordBatchReader({group}, other_leaves));
  }
  return batches;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> GroupBatches::next() {
  std::shared_ptr<arrow::RecordBatch> others;
  int64_t rows = std::min(batch_rows_, rows_left_);
  if (others_) {
    ARROW_ASSIGN_OR_RAISE(others, others_->Next());
    if (others) ARROW_RETURN_NOT_OK(others->Validate());
    rows = others ? others->num_rows() : 0;
  }
  if (rows <= 0) return nullptr;
  rows_left_ -= rows;

  arrow::ArrayVector arrays;
  for (int i = 0, other = 0; i < schema_->num_fields(); ++i) {
    if (strings_[i]) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(),
                            read_strings(*strings_[i], schema_->field(i)->type(), rows));
    } else if (others && other < others->num_columns()) {
      arrays.push_back(others->column(other++));
    } else {
      return arrow::Status::Invalid("a column holds no values of any kind");
    }
  }
  return arrow::RecordBatch::Make(schema_, rows, std::move(arrays));
}

}  // namespace varve::formats
