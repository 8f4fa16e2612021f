#include "formats/parquet/group.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/row.h"
#include "formats/parquet/batch.h"
#include "formats/parquet/pages.h"

namespace varve::formats {
namespace {

using Id = arrow::Type;

// Tells whether Arrow's array holds the column's values as Parquet stores them, or only wider.
bool is_flat(const parquet::arrow::SchemaField& field, const parquet::SchemaDescriptor& schema) {
  if (!field.is_leaf() || field.level_info.rep_level != 0 || field.level_info.def_level > 1)
    return false;
  const auto is_one_of = [&](std::initializer_list<Id::type> ids) {
    return std::ranges::contains(ids, field.field->type()->id());
  };
  switch (schema.Column(field.column_index)->physical_type()) {
    case parquet::Type::BYTE_ARRAY:
      return is_one_of({Id::STRING, Id::BINARY});
    case parquet::Type::INT32:
      return is_one_of({Id::INT32, Id::DATE32, Id::DECIMAL128});
    case parquet::Type::INT64:
      return is_one_of({Id::INT64, Id::TIMESTAMP, Id::DECIMAL128});
    case parquet::Type::DOUBLE:
      return is_one_of({Id::DOUBLE});
    default:
      return false;
  }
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

// Reads a batch's rows, and calls take(present, values) for each piece. Strings point into a page,
// so they last only for that call. It returns the bitmap of the rows that are not NULL.
template <class Physical, class Take>
std::shared_ptr<arrow::Buffer> read_pieces(parquet::ColumnReader& column, int64_t rows,
                                           const Take& take) {
  Buffer<int16_t> present;
  present.assign((rows + 7) / 8 * 8, 1);
  Buffer<typename Physical::c_type> values(rows + 1);
  int64_t found = 0;
  for (int64_t row = 0, count = 0; row < rows; found += count) {
    const int64_t read = static_cast<parquet::TypedColumnReader<Physical>&>(column).ReadBatch(
        rows - row, &present[row], nullptr, values.data(), &count);
    const std::span<const int16_t> levels(&present[row], read);
    // The library has checked that each level is 0 or 1.
    if (read == 0 || std::reduce(levels.begin(), levels.end(), 0) != count)
      throw parquet::ParquetException("a column ends early");
    values[count] = {};  // A loop with no branch reads this for the NULLs after the last value.
    take(levels, std::span(values.data(), count));
    row += read;
  }
  if (found == rows) return nullptr;
  std::vector<uint8_t> valid(present.size() / 8);
  for (size_t i = 0; i < valid.size(); ++i) {
    const auto four = [&](size_t at) {
      return cell_as<uint64_t>(present.bytes().substr(2 * at)) * 0x0001'0002'0004'0008 >> 48;
    };
    valid[i] = static_cast<uint8_t>((four(8 * i) & 15) | four(8 * i + 4) << 4);
  }
  return arrow::Buffer::FromVector(std::move(valid));
}

arrow::BufferVector read_strings(parquet::ColumnReader& column, int64_t rows,
                                 Expansion& expansion) {
  Buffer<char> text, offsets((rows + 1) * sizeof(int32_t));
  auto* offset = reinterpret_cast<int32_t*>(offsets.data());
  *offset = 0;
  auto valid = read_pieces<parquet::ByteArrayType>(column, rows, [&](auto present, auto values) {
    size_t size = 0;
    for (const parquet::ByteArray& value : values) size += value.len;
    expansion.add(size);
    if (text.size() + size > std::numeric_limits<int32_t>::max())
      throw parquet::ParquetException("a column of strings is too large");
    text.reserve(text.size() + size + kStringSlack);
    char* out = text.extend(size);
    for (const parquet::ByteArray value : values) {
      copy_cell(std::string_view(value), out);
      out += value.len;
    }
    const parquet::ByteArray* value = values.data();
    int32_t* const ends = std::exchange(offset, offset + present.size()) + 1;
    for (size_t i = 0, end = ends[-1]; i < present.size(); value += present[i++])
      ends[i] = static_cast<int32_t>(end += size_t{value->len} * present[i]);
  });
  std::fill_n(text.extend(kStringSlack), kStringSlack, 0);
  return {std::move(valid), std::make_shared<OwnedBytes>(std::move(offsets)),
          std::make_shared<OwnedBytes>(std::move(text))};
}

template <class Physical, class Cell = typename Physical::c_type>
arrow::BufferVector read_numbers(parquet::ColumnReader& column, int64_t rows) {
  Buffer<char> cells(rows * sizeof(Cell));
  auto* out = reinterpret_cast<Cell*>(cells.data());
  auto valid = read_pieces<Physical>(column, rows, [&](auto present, auto values) {
    Cell* const own = std::exchange(out, out + present.size());
    if (present.size() == values.size()) return void(std::ranges::copy(values, own));
    const auto* value = values.data();
    for (size_t i = 0; i < present.size(); value += present[i++]) own[i] = *value;
  });
  return {std::move(valid), std::make_shared<OwnedBytes>(std::move(cells))};
}

arrow::BufferVector read_flat(parquet::ColumnReader& column, Id::type id, int64_t rows,
                              Expansion& expansion) {
  switch (column.type()) {
    case parquet::Type::INT32:
      return id == Id::DECIMAL128 ? read_numbers<parquet::Int32Type, Int128>(column, rows)
                                  : read_numbers<parquet::Int32Type>(column, rows);
    case parquet::Type::INT64:
      return id == Id::DECIMAL128 ? read_numbers<parquet::Int64Type, Int128>(column, rows)
                                  : read_numbers<parquet::Int64Type>(column, rows);
    case parquet::Type::DOUBLE:
      return read_numbers<parquet::DoubleType>(column, rows);
    default:
      return read_strings(column, rows, expansion);
  }
}

}  // namespace

arrow::Result<GroupBatches> GroupBatches::open(parquet::arrow::FileReader& file,
                                               const std::shared_ptr<ParquetInput>& input,
                                               int group) {
  GroupBatches batches;
  batches.expansion_ = &input->expansion();
  ARROW_RETURN_NOT_OK(file.GetSchema(&batches.schema_));
  const auto columns = file.parquet_reader()->RowGroup(group);
  batches.batch_rows_ = file.properties().batch_size();
  batches.rows_left_ = columns->metadata()->num_rows();
  const auto metadata = file.parquet_reader()->metadata();
  for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
    if (metadata->schema()->Column(leaf)->max_repetition_level() == 0 &&
        columns->metadata()->ColumnChunk(leaf)->num_values() != batches.rows_left_)
      return arrow::Status::Invalid("a column does not have a value for each row of its group");
  }
  std::vector<int> other_leaves;
  for (const auto& field : file.manifest().schema_fields) {
    auto& own = batches.flat_.emplace_back();
    if (is_flat(field, *metadata->schema())) {
      own = open_column(*columns, field.column_index, input, metadata->writer_version());
    } else {
      add_leaves(field, other_leaves);
    }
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
  expansion_->add(rows);

  arrow::ArrayVector arrays;
  for (int i = 0, other = 0; i < schema_->num_fields(); ++i) {
    if (flat_[i]) {
      const auto& type = schema_->field(i)->type();
      arrays.push_back(arrow::MakeArray(
          arrow::ArrayData::Make(type, rows, read_flat(*flat_[i], type->id(), rows, *expansion_))));
      if (flat_[i]->type() != parquet::Type::BYTE_ARRAY) expansion_->add(*arrays.back());
      if (rows_left_ == 0 && flat_[i]->HasNext())
        return arrow::Status::Invalid("a column's pages have more values than its group has rows");
    } else if (others && other < others->num_columns()) {
      expansion_->add(*arrays.emplace_back(others->column(other++)));
    } else {
      return arrow::Status::Invalid("a column holds no values of any kind");
    }
  }
  return arrow::RecordBatch::Make(schema_, rows, std::move(arrays));
}

}  // namespace varve::formats
