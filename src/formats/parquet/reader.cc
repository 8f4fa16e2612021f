#include "formats/parquet/reader.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>

#include <condition_variable>
#include <mutex>
#include <set>

#include "base/row.h"
#include "base/text.h"
#include "formats/limits.h"
#include "formats/parquet/batch.h"
#include "formats/parquet/calendar.h"
#include "formats/parquet/group.h"
#include "formats/parquet/input.h"
#include "formats/values/spaces.h"

namespace varve::formats {
namespace {

Error bad_parquet(std::string_view cause) {
  return data_error("bad-parquet", "the file is not Parquet, or is damaged: " + printable(cause),
                    "deliver it again as the next version");
}

// Parquet's library reports damage both by status and by exception.
template <class Call>
auto guarded(ParquetInput& input, const Call& call)
    -> Result<typename std::invoke_result_t<Call>::ValueType> {
  try {
    auto result = call();
    if (result.ok()) return std::move(result).ValueUnsafe();
    if (result.status().IsOutOfMemory()) throw std::bad_alloc();
    return fail(input.blame(bad_parquet(result.status().message())));
  } catch (const std::bad_alloc&) {
    return fail(input.blame(current_exception_as_error()));
  } catch (const std::exception& problem) {
    return fail(input.blame(bad_parquet(problem.what())));
  }
}

// A row group is decoded by one thread at a time, which hands it back before making records of its
// batch. So threads share a file of one large group, and work side by side on a file of many.
class ParquetFile final : public RecordFile {
 public:
  ParquetFile(std::shared_ptr<ParquetInput> input, const ReadOptions& options)
      : input_(std::move(input)), spells_values_(options.respells_values()) {}

  Status open() {
    const auto schema = TRY(guarded(*input_, [this] { return read_schema(); }));
    if (std::cmp_greater(schema->num_fields(), kMaxColumns)) return fail(too_many_columns());
    std::set<std::string> seen;
    for (const auto& field : schema->fields()) {
      std::string name(trim_spaces(field->name()));
      if (name.empty()) name = fmt::format("column{}", names_.size() + 1);
      if (!is_utf8(name)) return fail(bad_parquet("a column's name is not UTF-8"));
      if (!seen.insert(fold_name(name)).second) return fail(repeated_column(name));
      const CellType type = types_.emplace_back(cell_type(*field->type()));
      signature_ += fmt::format(" {} {} {:d} {}:{}", static_cast<int>(type.kind), type.scale,
                                type.utc, name.size(), name);
      names_.push_back(std::move(name));
    }
    return {};
  }

  Result<Next> next(Chunk& chunk) override { return next_wanted(chunk, {}, nullptr); }

  Result<Next> next_wanted(Chunk& chunk, Hash128 salt, const Sieve& sieve) override {
    chunk.spans.clear();
    chunk.first_line = chunk.file_bytes = 0;
    auto more = checksum_taken_.exchange(true) ? read_records(chunk, salt, sieve) : read_checksum();
    if (more) return more;
    const std::scoped_lock lock(mutex_);
    handed_back_.notify_all();
    return std::exchange(failed_, true) ? Result<Next>(Next::End) : more;
  }

  // A row group goes with the piece in which its first record would be.
  Result<Cut> keep_to(Piece piece) override {
    checksum_taken_ = true;
    const bool is_last = piece.end >= input_->object().info().size;
    size_t group = 0;
    for (uint64_t record = 1; group < group_rows_.size(); record += group_rows_[group++]) {
      if (stored_before(record) >= piece.end && !is_last) break;
      if (stored_before(record) < piece.begin) ++next_group_;
    }
    group_rows_.resize(group);
    return Cut::Made;
  }

  std::unique_ptr<Splitter> splitter() override { return make_parquet_splitter(types_); }
  std::unique_ptr<GridSplitter> grid_splitter() override {
    return make_parquet_grid_splitter(types_, spells_values_);
  }
  [[nodiscard]] bool has_header() const override { return true; }
  [[nodiscard]] size_t column_count() const override { return names_.size(); }
  [[nodiscard]] std::string column_name(uint32_t column) const override { return names_[column]; }
  [[nodiscard]] std::string signature() const override { return signature_; }
  [[nodiscard]] Evidence evidence() const override { return 0; }
  [[nodiscard]] std::string checksum() const override { return checksum_; }

 private:
  struct Group {
    int number;
    uint64_t next_record;
    int64_t rows_left;
    std::optional<GroupBatches> batches;
  };

  arrow::Result<std::shared_ptr<arrow::Schema>> read_schema() {
    parquet::ReaderProperties file_properties(&input_->expansion());
    file_properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(true);
    // Timestamps in nanoseconds cannot go past the year 2262.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(input_, file_properties));
    metadata_ = builder.raw_reader()->metadata();
    calendar_ = LegacyCalendar(*metadata_);
    for (int i = 0; i < metadata_->num_row_groups(); ++i) {
      group_rows_.push_back(std::max<int64_t>(metadata_->RowGroup(i)->num_rows(), 0));
    }
    properties.set_batch_size(batch_rows());
    ARROW_ASSIGN_OR_RAISE(
        reader_, builder.memory_pool(&input_->expansion())->properties(properties)->Build());
    std::shared_ptr<arrow::Schema> schema;
    ARROW_RETURN_NOT_OK(reader_->GetSchema(&schema));
    return schema;
  }

  // Chooses a number of rows for which a batch and its records fit a core's cache.
  [[nodiscard]] int64_t batch_rows() const {
    constexpr int64_t kBatchBytes = 192 << 10, kCellBytes = 8;
    int64_t row_bytes = kCellBytes * std::max(metadata_->num_columns(), 1);
    for (int i = 0; i < metadata_->num_row_groups(); ++i) {
      const auto group = metadata_->RowGroup(i);
      row_bytes =
          std::max(row_bytes, group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1));
    }
    // Each batch has a cost for each column, which few rows would not repay.
    return row_bytes > kBatchBytes ? 1 : std::max<int64_t>(kBatchBytes / row_bytes, 512);
  }

  // Estimates the stored bytes before a record, as if all records took the same room.
  [[nodiscard]] uint64_t stored_before(uint64_t record) const {
    const Int128 size = input_->object().info().size;
    return static_cast<uint64_t>(size * (record - 1) / std::max<int64_t>(metadata_->num_rows(), 1));
  }

  Result<Next> read_checksum() {
    checksum_ = TRY(store::checksum_of(input_->object()));
    return Next::Ready;
  }

  Result<Next> read_records(Chunk& chunk, Hash128 salt, const Sieve& sieve) {
    auto group = take_group();
    if (!group) return Next::End;
    const auto batch = TRY(guarded(*input_, [&] { return next_batch(*group); }));
    const int64_t rows = batch ? batch->num_rows() : 0;
    if (rows > group->rows_left || (!batch && group->rows_left != 0)) {
      return fail(bad_parquet("a row group does not hold the rows that it declares"));
    }
    chunk.first_record = group->next_record;
    chunk.file_bytes = stored_before(group->next_record + rows) - stored_before(group->next_record);
    group->next_record += rows;
    group->rows_left -= rows;
    hand_back(*std::move(group));
    if (batch) TRY(write_records(*batch, salt, sieve, chunk));
    return Next::Ready;
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> next_batch(Group& group) {
    if (!group.batches) {
      ARROW_ASSIGN_OR_RAISE(group.batches, GroupBatches::open(*reader_, input_, group.number));
    }
    ARROW_ASSIGN_OR_RAISE(auto batch, group.batches->next());
    return calendar_.rebase(std::move(batch));
  }

  // Takes a group that is already open if one is free, so that no more are open than there are
  // threads.
  std::optional<Group> take_group() {
    std::unique_lock lock(mutex_);
    const auto unopened = [this] { return next_group_ < std::ssize(group_rows_); };
    handed_back_.wait(lock, [&] { return failed_ || !free_.empty() || unopened() || taken_ == 0; });
    if (failed_ || (free_.empty() && !unopened())) return {};
    ++taken_;
    if (free_.empty()) {
      const int64_t rows = group_rows_[next_group_];
      return Group{next_group_++, std::exchange(next_record_, next_record_ + rows), rows};
    }
    Group group = std::move(free_.back());
    free_.pop_back();
    return group;
  }

  void hand_back(Group group) {
    const std::scoped_lock lock(mutex_);
    --taken_;
    if (group.rows_left != 0) free_.push_back(std::move(group));
    handed_back_.notify_all();
  }

  std::shared_ptr<ParquetInput> input_;
  bool spells_values_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  LegacyCalendar calendar_;
  std::vector<int64_t> group_rows_;
  std::vector<std::string> names_;
  std::vector<CellType> types_;
  std::string signature_ = "parquet 1";
  std::atomic<bool> checksum_taken_ = false;
  std::string checksum_;

  std::mutex mutex_;
  std::condition_variable handed_back_;
  std::vector<Group> free_;
  int next_group_ = 0;
  uint64_t next_record_ = 1;
  size_t taken_ = 0;
  bool failed_ = false;
};

}  // namespace

OpenedFile open_parquet(StoredFile stored, const ReadOptions& options) {
  auto [object, compression, stream] = std::move(stored);
  if (object->info().size == 0) return fail(empty_file());
  auto input = std::make_shared<ParquetInput>(std::move(object));
  // Some writers add .gz to the name to say how the pages inside are compressed.
  if (!stream && compression != Compression::None && !input->has_magic(false))
    stream = open_stream(input->object(), compression);
  if (stream) TRY(input->unpack(stream));
  if (!input->has_magic(true)) {
    return fail(input->blame(input->has_magic(false) ? cut_off("before its Parquet footer")
                                                     : bad_parquet("it does not start with PAR1")));
  }
  auto file = std::make_unique<ParquetFile>(std::move(input), options);
  TRY(file->open());
  return file;
}

}  // namespace varve::formats
