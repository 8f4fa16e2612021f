#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <mutex>

#include "delta/page_checksums.h"
#include "delta/parquet.h"

namespace varve::delta {
namespace {

// Reads from the store, and keeps its error, which Arrow's Status cannot carry.
class Source final : public arrow::io::RandomAccessFile {
 public:
  explicit Source(std::unique_ptr<store::ObjectReader> object) : object_(std::move(object)) {}

  arrow::Result<int64_t> GetSize() override { return static_cast<int64_t>(object_->info().size); }

  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, void* out) override {
    size = std::max<int64_t>(0, std::min(size, *GetSize() - offset));
    Status status = object_->read(offset, {static_cast<char*>(out), static_cast<size_t>(size)});
    if (status) return size;
    const std::lock_guard lock(mutex_);
    failure_ = std::move(status);
    return arrow::Status::IOError("the store failed");
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_ASSIGN_OR_RAISE(size, ReadAt(offset, size, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(size, false));
    return buffer;
  }

  // Parquet reads only by offset.
  arrow::Result<int64_t> Read(int64_t, void*) override { return unused(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) override { return unused(); }
  arrow::Status Seek(int64_t) override { return unused(); }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return unused(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  template <class Action>
  Status guard(const Action& action) {
    try {
      action();
      return {};
    } catch (const std::exception& problem) {
      const std::lock_guard lock(mutex_);
      TRY(Status(failure_));
      return fail(storage_error("damaged-file", std::string("not sound Parquet: ") + problem.what(),
                                "run `varve verify`, and --repair if there is a replica")
                      .at(object_->info().key));
    }
  }

 private:
  static arrow::Status unused() { return arrow::Status::NotImplemented("reading in sequence"); }

  std::unique_ptr<store::ObjectReader> object_;
  std::mutex mutex_;
  Status failure_;
};

std::shared_ptr<parquet::ColumnReader> open_column(Source& source,
                                                   const parquet::RowGroupMetaData& group,
                                                   int column) {
  const auto chunk = group.ColumnChunk(column);
  const int64_t start =
      chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset();
  const int64_t size = chunk->total_compressed_size();
  if (start < 0 || size < 0 || size > *source.GetSize() - start)
    throw parquet::ParquetException("a column lies outside the file");
  PARQUET_ASSIGN_OR_THROW(auto bytes, source.ReadAt(start, size));
  ChunkSummary summary{chunk->num_values()};
  for (const parquet::Encoding::type encoding : chunk->encodings())
    summary.encodings |= 1U << (encoding % 32);
  if (!has_sound_pages(std::string_view(*bytes), summary))
    throw parquet::ParquetException("a page does not match its checksum, or the file's footer");
  return parquet::ColumnReader::Make(
      group.schema()->Column(column),
      parquet::PageReader::Open(std::make_shared<arrow::io::BufferReader>(std::move(bytes)),
                                chunk->num_values(), chunk->compression(),
                                parquet::default_reader_properties()));
}

// A column of one row group, and which of its rows are wanted: all, if none is picked.
struct Wanted {
  parquet::ColumnReader& column;
  size_t rows;
  std::span<const uint32_t> picked;
};

// Fills `present`, and gives `take` the values that are not NULL, a piece at a time.
template <class Physical, class Take>
void read_values(Wanted wanted, Buffer<int16_t>& present, const Take& take) {
  constexpr size_t kPiece = 2048;
  typename Physical::c_type values[kPiece];
  int16_t levels[kPiece];
  // A column that cannot be NULL has no levels to read.
  std::ranges::fill(levels, 1);
  std::ranges::fill(present, 1);
  auto& typed = static_cast<parquet::TypedColumnReader<Physical>&>(wanted.column);
  const auto picked = wanted.picked;
  for (size_t row = 0, done = 0; done < present.size();) {
    int64_t count = 0;
    const size_t read =
        typed.ReadBatch(static_cast<int64_t>(std::min(kPiece, wanted.rows - row)),
                        picked.empty() ? &present[row] : levels, nullptr, values, &count);
    if (read == 0) throw parquet::ParquetException("a column ends early");
    if (picked.empty()) {
      done += read;
    } else {
      count = 0;
      for (size_t at = 0, value = 0; done < picked.size() && picked[done] < row + read; ++done) {
        for (; at < picked[done] - row; ++at) value += levels[at];
        present[done] = levels[at];
        if (levels[at] != 0) values[count++] = values[value];
      }
    }
    take(std::span(values, count));
    row += read;
  }
}

// Moves the values, which were read with no gaps for NULLs, to their rows.
template <class T>
void spread(T* values, size_t count, const Buffer<int16_t>& present) {
  for (size_t row = present.size(); count < row--;) {
    values[row] = present[row] != 0 ? values[--count] : T{};
  }
}

template <class Physical, class Cell = typename Physical::c_type>
void read_fixed(Wanted column, Vector& out) {
  out.fixed.resize(out.size() * sizeof(Cell));
  auto* const cells = reinterpret_cast<Cell*>(out.fixed.data());
  size_t count = 0;
  read_values<Physical>(column, out.present, [&](auto values) {
    if constexpr (std::is_same_v<Cell, Int128>) {
      for (const parquet::FixedLenByteArray big_endian : values) {
        std::reverse_copy(big_endian.ptr, big_endian.ptr + 16, &out.fixed[16 * count++]);
      }
    } else {
      count = std::ranges::copy(values, cells + count).out - cells;
    }
  });
  spread(cells, count, out.present);
}

void read_texts(Wanted column, Vector& out) {
  Buffer<uint32_t> sizes;
  read_values<parquet::ByteArrayType>(column, out.present, [&](auto values) {
    for (const parquet::ByteArray value : values) {
      out.storage.append(std::string_view(value));
      sizes.push_back(value.len);
    }
  });
  out.texts.resize(out.size());
  const char* next = out.storage.data();
  for (size_t i = 0; i < sizes.size(); next += sizes[i++]) out.texts[i] = {next, sizes[i]};
  spread(out.texts.data(), sizes.size(), out.present);
}

void read_column(Wanted wanted, Type type, Vector& out) {
  const parquet::ColumnReader& column = wanted.column;
  const auto is = [&](parquet::Type::type physical, size_t width) {
    return column.type() == physical && type.width() == width &&
           column.descr()->max_definition_level() <= 1 &&
           column.descr()->max_repetition_level() == 0;
  };
  if (is(parquet::Type::BYTE_ARRAY, 0)) return read_texts(wanted, out);
  if (is(parquet::Type::BOOLEAN, 1)) return read_fixed<parquet::BooleanType>(wanted, out);
  if (is(parquet::Type::INT32, 4)) return read_fixed<parquet::Int32Type>(wanted, out);
  if (is(parquet::Type::INT64, 8)) return read_fixed<parquet::Int64Type>(wanted, out);
  if (is(parquet::Type::DOUBLE, 8)) return read_fixed<parquet::DoubleType>(wanted, out);
  if (is(parquet::Type::FIXED_LEN_BYTE_ARRAY, 16) && column.descr()->type_length() == 16) {
    return read_fixed<parquet::FLBAType, Int128>(wanted, out);
  }
  throw parquet::ParquetException("column ", column.descr()->name(), " has another type");
}

}  // namespace

struct ParquetReader::State {
  std::shared_ptr<Source> source;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<size_t> group_rows;
};

void ParquetReader::prepare() {}

Result<ParquetReader> ParquetReader::open(std::unique_ptr<store::ObjectReader> object) {
  ParquetReader reader;
  reader.state_ = std::make_shared<State>(std::make_shared<Source>(std::move(object)));
  State& state = *reader.state_;
  TRY(state.source->guard([&] {
    state.metadata = parquet::ReadMetaData(state.source);
    for (int group = 0; group < state.metadata->num_row_groups(); ++group) {
      state.group_rows.push_back(state.metadata->RowGroup(group)->num_rows());
    }
  }));
  return reader;
}

size_t ParquetReader::group_count() const { return state_->group_rows.size(); }
size_t ParquetReader::group_rows(size_t group) const { return state_->group_rows[group]; }

bool ParquetReader::may_reach(size_t group, const std::string& column, int64_t least) const {
  const int index = state_->metadata->schema()->ColumnIndex(column);
  if (index < 0) return true;
  const auto row_group = state_->metadata->RowGroup(static_cast<int>(group));
  const auto statistics = row_group->ColumnChunk(index)->statistics();
  if (!statistics || !statistics->HasMinMax()) return true;
  return statistics->physical_type() != parquet::Type::INT64 ||
         static_cast<const parquet::Int64Statistics&>(*statistics).max() >= least;
}

Status ParquetReader::read(size_t group, const ParquetColumn& column, Vector& out,
                           std::span<const uint32_t> picked) const {
  const size_t rows = picked.empty() ? group_rows(group) : picked.size();
  out.clear();
  const int index = state_->metadata->schema()->ColumnIndex(column.name);
  if (index < 0) {
    out.assign_nulls(rows);
    return {};
  }
  out.present.resize(rows);
  return state_->source->guard([&] {
    const auto reader =
        open_column(*state_->source, *state_->metadata->RowGroup(static_cast<int>(group)), index);
    read_column({*reader, group_rows(group), picked}, column.type, out);
  });
}

}  // namespace varve::delta
