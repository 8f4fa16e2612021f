#include <arrow/io/interfaces.h>
#include <parquet/column_writer.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <unordered_set>

#include "base/hash.h"
#include "delta/parquet.h"

namespace varve::delta {
namespace {

// DuckDB reads a row group on one thread, and a writer holds one in memory.
constexpr int64_t kGroupRows = 122'880;
constexpr int64_t kGroupBytes = int64_t{64} << 20;

// Passes bytes on to the store, and keeps its error, which Arrow's Status cannot carry.
class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(std::unique_ptr<store::ObjectWriter> object) : object_(std::move(object)) {}

  arrow::Status Write(const void* data, int64_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (status) status = object_->write(bytes);
    checksum_.add(bytes);
    size_ += size;
    return status ? arrow::Status::OK() : arrow::Status::IOError(status.error().message);
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return size_; }
  [[nodiscard]] bool closed() const override { return false; }

  Result<WrittenFile> finish(uint64_t rows) {
    TRY(object_->finish());
    return WrittenFile{static_cast<uint64_t>(size_), rows, checksum_.hex()};
  }

  Status status;

 private:
  std::unique_ptr<store::ObjectWriter> object_;
  Checksum checksum_;
  int64_t size_ = 0;
};

parquet::schema::NodePtr schema_node(const ParquetColumn& column) {
  using Logical = parquet::LogicalType;
  const auto node = [&](const auto& logical, parquet::Type::type physical, int width = -1) {
    return parquet::schema::PrimitiveNode::Make(
        column.name,
        column.required ? parquet::Repetition::REQUIRED : parquet::Repetition::OPTIONAL, logical,
        physical, width);
  };
  const Type type = column.type;
  switch (type.kind) {
    case Type::Bigint:
      return node(Logical::None(), parquet::Type::INT64);
    case Type::Double:
      return node(Logical::None(), parquet::Type::DOUBLE);
    case Type::Boolean:
      return node(Logical::None(), parquet::Type::BOOLEAN);
    case Type::Date:
      return node(Logical::Date(), parquet::Type::INT32);
    case Type::Timestamp:
      return node(Logical::Timestamp(true, Logical::TimeUnit::MICROS), parquet::Type::INT64);
    case Type::Decimal:
      return type.width() == 8
                 ? node(Logical::Decimal(type.precision, type.scale), parquet::Type::INT64)
                 : node(Logical::Decimal(type.precision, type.scale),
                        parquet::Type::FIXED_LEN_BYTE_ARRAY, 16);
    default:
      return node(Logical::String(), parquet::Type::BYTE_ARRAY);
  }
}

bool is_integer(Type type) {
  return type.kind != Type::Double && (type.width() == 4 || type.width() == 8);
}

// Building a dictionary only to find that the values all differ is most of the cost of a write.
bool repeats_often(const Vector& sample) {
  const size_t count = std::min<size_t>(sample.size(), 1024);
  std::unordered_set<std::string_view> distinct;
  size_t values = 0;
  for (size_t row = 0; row < count; ++row) {
    if (sample.is_null(row)) continue;
    distinct.insert(sample.cell(row));
    ++values;
  }
  return distinct.size() * 2 <= values;
}

// Bounds are of use only if the values keep to some order, and those of text cost much to find.
bool has_order(const Vector& sample) {
  size_t rises = 0, falls = 0;
  for (size_t row = 1; row < sample.size(); ++row) {
    const int order = sample.cell(row).compare(sample.cell(row - 1));
    rises += order > 0 ? 1 : 0;
    falls += order < 0 ? 1 : 0;
  }
  return std::min(rises, falls) * 64 <= sample.size();
}

std::shared_ptr<parquet::WriterProperties> choose_encodings(std::span<const ParquetColumn> columns,
                                                            std::span<const Vector> sample,
                                                            Codec codec) {
  parquet::WriterProperties::Builder builder;
  builder.compression(codec == Codec::Lz4 ? parquet::Compression::LZ4
                                          : parquet::Compression::SNAPPY);
  builder.disable_dictionary()->enable_page_checksum();
  builder.disable_write_page_index()->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  builder.write_batch_size(4096)->data_pagesize(256 << 10)->created_by(
      "varve version " VARVE_VERSION);
  for (size_t i = 0; i < sample.size(); ++i) {
    const ParquetColumn& column = columns[i];
    if (column.pattern == ParquetColumn::Random) {
      builder.compression(column.name, parquet::Compression::UNCOMPRESSED);
      builder.disable_statistics(column.name);
    } else if (column.pattern != ParquetColumn::Counting && repeats_often(sample[i])) {
      builder.enable_dictionary(column.name);
    } else if (is_integer(column.type)) {
      builder.encoding(column.name, parquet::Encoding::DELTA_BINARY_PACKED);
      builder.compression(column.name, parquet::Compression::UNCOMPRESSED);
    }
    // Parquet's bounds leave NaN out, and readers then skip rows that SQL would match.
    if (column.type.kind == Type::Double) builder.disable_statistics(column.name);
    if (column.type.width() == 0 && !has_order(sample[i])) builder.disable_statistics(column.name);
  }
  return builder.build();
}

// Parquet takes only the values that are not NULL.
template <class Physical, class Convert>
void write_values(parquet::ColumnWriter* column, const Vector& vector, Buffer<char>& scratch,
                  const Convert& convert) {
  using Value = typename Physical::c_type;
  scratch.resize(vector.size() * sizeof(Value));
  auto* const values = reinterpret_cast<Value*>(scratch.data());
  for (size_t row = 0, count = 0; row < vector.size(); ++row) {
    values[count] = convert(row);
    count += vector.present[row];
  }
  static_cast<parquet::TypedColumnWriter<Physical>*>(column)->WriteBatch(
      static_cast<int64_t>(vector.size()), vector.present.data(), nullptr, values);
}

template <class Physical>
void write_fixed(parquet::ColumnWriter* column, const Vector& vector, Buffer<char>& scratch) {
  const auto* cells = reinterpret_cast<const typename Physical::c_type*>(vector.fixed.data());
  if (!std::ranges::contains(vector.present, 0)) {
    static_cast<parquet::TypedColumnWriter<Physical>*>(column)->WriteBatch(
        static_cast<int64_t>(vector.size()), vector.present.data(), nullptr, cells);
    return;
  }
  write_values<Physical>(column, vector, scratch, [cells](size_t row) { return cells[row]; });
}

void write_column(parquet::ColumnWriter* column, const Vector& vector, Buffer<char>& scratch) {
  switch (column->type()) {
    case parquet::Type::BOOLEAN:
      return write_fixed<parquet::BooleanType>(column, vector, scratch);
    case parquet::Type::INT32:
      return write_fixed<parquet::Int32Type>(column, vector, scratch);
    case parquet::Type::INT64:
      return write_fixed<parquet::Int64Type>(column, vector, scratch);
    case parquet::Type::DOUBLE:
      return write_fixed<parquet::DoubleType>(column, vector, scratch);
    case parquet::Type::BYTE_ARRAY:
      return write_values<parquet::ByteArrayType>(column, vector, scratch, [&](size_t row) {
        return parquet::ByteArray(vector.texts[row]);
      });
    default:
      // Wide decimals are big-endian. Reversing all the bytes at once also reverses the order of
      // the rows.
      const std::vector<uint8_t> turned(std::make_reverse_iterator(vector.fixed.end()),
                                        std::make_reverse_iterator(vector.fixed.begin()));
      write_values<parquet::FLBAType>(column, vector, scratch, [&](size_t row) {
        return parquet::FixedLenByteArray(&turned[(vector.size() - 1 - row) * 16]);
      });
  }
}

}  // namespace

struct ParquetWriter::State {
  std::shared_ptr<Sink> sink;
  std::vector<ParquetColumn> columns;
  Codec codec;
  std::unique_ptr<parquet::ParquetFileWriter> file;
  parquet::RowGroupWriter* group = nullptr;
  uint64_t rows = 0;
  Buffer<char> scratch;

  void open(std::span<const Vector> sample) {
    parquet::schema::NodeVector nodes;
    for (const ParquetColumn& column : columns) nodes.push_back(schema_node(column));
    const auto root = std::static_pointer_cast<parquet::schema::GroupNode>(
        parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes));
    file = parquet::ParquetFileWriter::Open(sink, root, choose_encodings(columns, sample, codec));
  }

  void write(std::span<const Vector> batch) {
    if (!file) open(batch);
    if (group == nullptr || group->num_rows() >= kGroupRows ||
        group->total_bytes_written() + group->total_compressed_bytes() >= kGroupBytes) {
      group = file->AppendBufferedRowGroup();
    }
    for (size_t i = 0; i < batch.size(); ++i) {
      write_column(group->column(static_cast<int>(i)), batch[i], scratch);
    }
    rows += batch.front().size();
  }

  template <class Action>
  Status guard(const Action& action) {
    try {
      action();
      return {};
    } catch (const parquet::ParquetException& problem) {
      TRY(Status(sink->status));
      return fail(storage_error("storage", std::string("cannot write Parquet: ") + problem.what(),
                                "run again; nothing was committed"));
    }
  }
};

ParquetWriter::ParquetWriter(std::unique_ptr<store::ObjectWriter> object,
                             std::vector<ParquetColumn> columns, Codec codec)
    : state_(new State{std::make_shared<Sink>(std::move(object)), std::move(columns), codec}) {}

ParquetWriter::~ParquetWriter() = default;

Status ParquetWriter::write(std::span<const Vector> batch) {
  if (batch.front().size() == 0) return {};
  return state_->guard([&] { state_->write(batch); });
}

Result<WrittenFile> ParquetWriter::finish() {
  TRY(state_->guard([&] {
    if (!state_->file) state_->open({});
    state_->file->Close();
  }));
  return state_->sink->finish(state_->rows);
}

}  // namespace varve::delta
