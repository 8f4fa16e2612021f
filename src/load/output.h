// The data files of one load, written before it commits.
#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "load/key_range.h"
#include "load/parsed_row.h"
#include "load/timeline.h"
#include "table/rows.h"

namespace varve::load {

class Citations;

// It is safe to use from several threads.
class LoadOutput {
 public:
  struct Settings {
    Instant system_time;
    Instant horizon;  // Versions that end by then are not kept.
    std::vector<Column> columns;
    bool discard;    // It is set for a plan, which keeps no files.
    KeyRange range;  // The ranges of a split load take runs of ids in turn.
  };

  LoadOutput(const table::Table& table, const std::deque<std::string>& file_names,
             Citations& citations, Settings settings)
      : table_(table),
        file_names_(file_names),
        citations_(citations),
        settings_(std::move(settings)),
        next_id_(table.snapshot().counter(table::kNextId, 0) + settings_.range.number * kIdRun) {}

  // Writes rows of one kind, from one thread.
  class Writer {
   public:
    Writer(LoadOutput& output, table::Content content);

    // Sets the row's id and system time, and returns the id. Its text must last until flush().
    int64_t add(const table::StoredRow& row) {
      if (next_id_ == end_id_) take_ids();
      table::StoredRow& added = *rows_.extend(1) = row;
      added.system_from = output_.settings_.system_time;
      added.system_to = kForever;
      return added.id = next_id_++;
    }
    [[nodiscard]] bool is_full() const { return rows_.size() >= 2048; }
    Status flush();
    Status flush_if_full() { return is_full() ? flush() : Status(); }

    // Leaves the file to be stored in the background, which LoadOutput::finish() waits for.
    Status finish();

   private:
    void take_ids();

    LoadOutput& output_;
    table::RowWriter file_;
    Buffer<table::StoredRow> rows_;
    int64_t next_id_ = 0, end_id_ = 0;
  };

  [[nodiscard]] table::StoredRow row_of(const ParsedRow& parsed_row, Instant from,
                                        Instant to = kForever) const {
    return {.valid_from = from,
            .valid_to = to,
            .key = parsed_row.key,
            .value_hash = parsed_row.value_hash,
            .file = file_names_[parsed_row.file],
            .record = static_cast<int64_t>(parsed_row.record),
            .deleted = parsed_row.deleted,
            .values = parsed_row.row()};
  }
  [[nodiscard]] const table::Table& table() const { return table_; }
  [[nodiscard]] Citations& citations() const { return citations_; }
  [[nodiscard]] Instant horizon() const { return settings_.horizon; }

  void amend(std::span<const Amendment> amendments);
  void count(const Counts& counts);

  // Writes the amendments, and returns all of the load's files once they are safely stored.
  Result<std::vector<delta::DataFile>> finish();
  [[nodiscard]] int64_t next_id() const { return next_id_; }
  [[nodiscard]] Counts counts() const { return counts_; }

 private:
  // Ids need not be dense, and runs of them take no room in Parquet.
  static constexpr int64_t kIdRun = 4096;

  Status write_amendments(std::span<const Amendment> amendments);
  void finish_later(table::RowWriter file);

  const table::Table& table_;
  const std::deque<std::string>& file_names_;
  Citations& citations_;
  Settings settings_;
  std::atomic<int64_t> next_id_;
  std::mutex mutex_;
  std::vector<std::future<Result<std::vector<delta::DataFile>>>> files_;
  Buffer<Amendment> amendments_;
  Counts counts_;
};

// Returns how many ranges to divide the work on this many rows into. Each range gets its own files.
size_t writer_count(size_t rows);

}  // namespace varve::load
