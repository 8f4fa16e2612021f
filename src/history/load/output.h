// The data files of one load, written before it commits.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "history/ledger.h"
#include "history/load/draft.h"
#include "history/load/timeline.h"
#include "history/rows.h"

namespace varve::history {

// Safe to use from several threads.
class Output {
 public:
  struct Settings {
    Instant system_time;
    Instant horizon;  // Versions that end by then are not kept.
    std::vector<Column> columns;
    bool discard;  // For a plan.
  };

  Output(const Table& table, const std::deque<std::string>& file_names, Settings settings)
      : table_(table),
        file_names_(file_names),
        settings_(std::move(settings)),
        next_id_(table.snapshot().counter(kNextId, 0)) {}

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
  [[nodiscard]] Instant horizon() const { return settings_.horizon; }

  void amend(std::span<const Amendment> amendments);
  void count(const Counts& counts);

  // Writes the amendments and the ledger, and gives what to commit.
  Result<delta::Change> finish(std::vector<LedgerEntry> entries);
  [[nodiscard]] Counts counts() const { return counts_; }

 private:
  Status write_amendments(std::vector<delta::DataFile>& written);

  const Table& table_;
  const std::deque<std::string>& file_names_;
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
