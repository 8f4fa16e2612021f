// ParquetWriter. Parquet's own library spends three times as long on each value, which made it the
// largest cost of a load. Thrift's field numbers here are those of the format's parquet.thrift.
#include <algorithm>

#include "base/hash.h"
#include "delta/encode/column_chunk.h"

namespace varve::delta {
namespace {

// DuckDB reads a row group on one thread, and a writer holds one in memory.
constexpr size_t kGroupRows = 122'880;
constexpr size_t kGroupBytes = size_t{64} << 20;
constexpr std::string_view kMagic = "PAR1";

// Writes a SchemaElement. Older readers go by its converted type, and newer by its logical one.
void describe(const ParquetColumn& column, ThriftStruct element) {
  const Type type = column.type;
  element.int32(1, physical_type(type));
  if (type.width() == 16) element.int32(2, 16);
  element.int32(3, column.required ? 0 : 1);
  element.binary(4, column.name);
  if (type.width() == 0) {
    element.int32(6, 0);
    element.nested(10).nested(1);
  } else if (type.kind == Type::Date) {
    element.int32(6, 6);
    element.nested(10).nested(6);
  } else if (type.kind == Type::Timestamp) {
    element.int32(6, 10);
    ThriftStruct logical = element.nested(10), timestamp = logical.nested(8);
    timestamp.set_true(1);          // It is in UTC.
    timestamp.nested(2).nested(2);  // It counts microseconds.
  } else if (type.kind == Type::Decimal) {
    element.int32(6, 5);
    element.int32(7, type.scale);
    element.int32(8, type.precision);
    ThriftStruct logical = element.nested(10), decimal = logical.nested(5);
    decimal.int32(1, type.scale);
    decimal.int32(2, type.precision);
  }
}

// Returns how many of the rows from `first` on to encode in one step. A step never spans two pages,
// and a page's size must fit in 31 bits.
size_t step_from(std::span<const Vector> batch, size_t first) {
  size_t count = std::min(Dictionary::kMostAdded, batch.front().size() - first);
  for (const Vector& vector : batch) {
    size_t bytes = 0, row = 0;
    while (!vector.texts.empty() && row < count && bytes < kGroupBytes)
      bytes += vector.texts[first + row++].size();
    if (row > 0) count = row;
  }
  return count;
}

}  // namespace

struct ParquetWriter::State {
  std::unique_ptr<store::ObjectWriter> object;
  std::vector<ParquetColumn> columns;
  ColumnChunk::Scratch scratch;
  std::vector<ColumnChunk> chunks;
  Checksum checksum;
  Buffer<char> unwritten;  // Small pieces wait here, so that each does not cost a call.
  int64_t size = 0;
  size_t rows = 0, group_rows = 0, group_count = 0;
  Buffer<char> groups;  // It holds the footer's RowGroup for each group that is written.

  Status put(std::string_view bytes, bool is_last = false) {
    constexpr size_t kSmall = size_t{64} << 10;
    size += std::ssize(bytes);
    checksum.add(bytes);
    if (bytes.size() < kSmall) unwritten.append(std::exchange(bytes, {}));
    if (bytes.empty() && unwritten.size() < kSmall && !is_last) return {};
    if (!unwritten.empty()) TRY(object->write(unwritten.bytes()));
    unwritten.clear();
    return bytes.empty() ? Status() : object->write(bytes);
  }

  [[nodiscard]] bool is_group_full() const {
    size_t bytes = 0;
    for (const ColumnChunk& chunk : chunks) bytes += chunk.bytes();
    return group_rows >= kGroupRows || bytes >= kGroupBytes;
  }

  Status end_group() {
    const int64_t start = size;
    int64_t plain_bytes = 0;
    ThriftStruct group(groups);
    group.list(1, ThriftStruct::Struct, chunks.size());
    for (ColumnChunk& chunk : chunks) {
      const int64_t offset = size;
      for (const std::string_view pages : chunk.finish()) TRY(put(pages));
      ThriftStruct entry(groups);
      entry.int64(2, 0);
      ThriftStruct metadata = entry.nested(3);
      chunk.describe(offset, metadata);
      plain_bytes += chunk.plain_bytes();
      chunk.reset();
    }
    group.int64(2, plain_bytes);
    group.int64(3, static_cast<int64_t>(std::exchange(group_rows, 0)));
    group.int64(5, start);
    group.int64(6, size - start);
    ++group_count;
    return {};
  }

  void write_metadata(Buffer<char>& out) const {
    ThriftStruct file(out);
    file.int32(1, 2);
    file.list(2, ThriftStruct::Struct, columns.size() + 1);
    {
      ThriftStruct root(out);
      root.int32(3, 0);
      root.binary(4, "schema");
      root.int32(5, std::ssize(columns));
    }
    for (const ParquetColumn& column : columns) describe(column, ThriftStruct(out));
    file.int64(3, static_cast<int64_t>(rows));
    file.list(4, ThriftStruct::Struct, group_count).append(groups);
    file.binary(6, "varve version " VARVE_VERSION);
    // Readers trust a column's bounds only if it says that they are in its type's own order.
    file.list(7, ThriftStruct::Struct, columns.size());
    for (size_t i = 0; i < columns.size(); ++i) ThriftStruct(out).nested(1);
  }
};

ParquetWriter::ParquetWriter(std::unique_ptr<store::ObjectWriter> object,
                             std::vector<ParquetColumn> columns, Codec codec)
    : state_(new State{std::move(object), std::move(columns)}) {
  for (const ParquetColumn& column : state_->columns)
    state_->chunks.emplace_back(column, codec, state_->scratch);
  std::ignore = state_->put(kMagic);  // So few bytes only wait.
}

ParquetWriter::~ParquetWriter() = default;

Status ParquetWriter::write(std::span<const Vector> batch) {
  State& state = *state_;
  for (size_t first = 0; first < batch.front().size();) {
    const size_t count = step_from(batch, first);
    for (size_t i = 0; i < batch.size(); ++i) state.chunks[i].add(batch[i], first, count);
    first += count;
    state.rows += count;
    state.group_rows += count;
    if (state.is_group_full()) TRY(state.end_group());
  }
  return {};
}

Result<WrittenFile> ParquetWriter::finish() {
  State& state = *state_;
  if (state.group_rows > 0) TRY(state.end_group());
  Buffer<char> footer;
  state.write_metadata(footer);
  footer.append(bytes_of(static_cast<uint32_t>(footer.size())));
  footer.append(kMagic);
  TRY(state.put(footer.bytes(), /*is_last=*/true));
  TRY(state.object->finish());
  return WrittenFile{static_cast<uint64_t>(state.size), state.rows, state.checksum.hex()};
}

}  // namespace varve::delta
