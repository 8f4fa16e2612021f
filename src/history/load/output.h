// The data files of one load, written before it commits.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "history/load/draft.h"
#include "history/load/key_range.h"
#include "history/load/timeline.h"
#include "history/rows.h"

namespace varve::history {

class Citations;

// Safe to use from several threads.
class Output {
 public:
  struct Settings {
    Instant system_time;
    Instant horizon;  // Versions that end by then are not kept.
    std::vector<Column> columns;
    bool discard;    // For a plan.
    KeyRange range;  // The ranges of a split load take runs of ids in turn.
  };

  Output(const Table& table, const std::deque<std::string>& file_names, Citations& citations,
         Settings settings)
      : table_(table),
        file_names_(file_names),
        citations_(citations),
        settings_(std::move(settings)),
        next_id_(table.snapshot().counter(kNextId, 0) + settings_.range.number * kIdRun) {}

  // Writes rows of one kind, from one thread.
  class Writer {
   public:
    Writer(Output& output, Content content);

    // Sets the row's id and system time, and returns the id. Its text must last until flush().
    int64_t add(StoredRow row);
    Status flush();
    Status flush_if_full() { return rows_.size() < 2048 ? Status() : flush(); }
    Status finish();

   private:
    Output& output_;
    RowWriter file_;
    std::vector<StoredRow> rows_;
    int64_t next_id_ = 0, ids_left_ = 0;
  };

  [[nodiscard]] StoredRow row_of(const Draft& draft, Instant from, Instant to = kForever) const;
  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] Citations& citations() const { return citations_; }
  [[nodiscard]] Instant horizon() const { return settings_.horizon; }

  void amend(std::span<const Amendment> amendments);
  void count(const Counts& counts);

  // Writes the amendments, and gives all the files.
  Result<std::vector<delta::DataFile>> finish();
  [[nodiscard]] int64_t next_id() const { return next_id_; }
  [[nodiscard]] Counts counts() const { return counts_; }

 private:
  // Ids need not be dense, and runs of them take no room in Parquet.
  static constexpr int64_t kIdRun = 4096;

  const Table& table_;
  const std::deque<std::string>& file_names_;
  Citations& citations_;
  Settings settings_;
  std::atomic<int64_t> next_id_;
  std::mutex mutex_;
  std::vector<delta::DataFile> files_;
  Buffer<Amendment> amendments_;
  Counts counts_;
};

// Into how many ranges to cut work on so many rows, each of which gets its own files.
size_t writer_count(size_t rows);

}  // namespace varve::history
