// Replacing a table's data files with others: what compaction, retention and erasure share.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "history/ledger.h"
#include "history/rows.h"
#include "history/upkeep/id_set.h"

namespace varve::history {

inline constexpr uint64_t kMostFileRows = uint64_t{2} << 20;

// Open, Ended or Past.
Content tier_of(const StoredRow& belief);

uint64_t total_rows(std::span<const delta::DataFile> files);
uint64_t total_bytes(std::span<const delta::DataFile> files);

// Appends the files that hold a row which an amendment refers to.
Status add_amended_files(const Table& table, std::vector<delta::DataFile>& chosen);

// One commit in the making. Each step writes its files at once, and may replace a file only once.
class Rewrite {
 public:
  Rewrite(Table& table, std::string operation) : table_(table), change_{std::move(operation)} {}

  Rewrite(const Rewrite&) = delete;

  // Deletes the files written, unless they may be committed: they can hold what a rival erased.
  ~Rewrite();

  // Joins files of one content. Rows stay as they are, and in their order.
  Status merge(std::span<const delta::DataFile> files);

  // Rewrites `files`, and those that amendments refer to, with all amendments folded in.
  Status fold(std::vector<delta::DataFile> files) { return fold_without(std::move(files), {}); }

  // Folds too, and leaves out every belief and event with one of these ids.
  Status drop_rows(const IdSet& ids);

  // Writes new rows.
  Status add(Content content, std::span<const StoredRow> rows);

  // Rewrites the ledger's files that have an entry for which `drop` holds.
  Status drop_entries(const std::function<bool(const LedgerEntry&)>& drop);

  [[nodiscard]] bool replaces(const delta::DataFile& file) const;
  [[nodiscard]] const delta::Change& change() const { return change_; }

  // For a rewrite that changes no answer.
  Status commit();

  // For one that does: commits it as a load, with `entries` and a Commit entry in the ledger.
  Status commit_load(CommitDetail detail, std::vector<LedgerEntry> entries, Instant now);

 private:
  Status fold_without(std::vector<delta::DataFile> files, const IdSet& ids);
  void remove(std::span<const delta::DataFile> files);

  Table& table_;
  delta::Change change_;
  Instant started_ = system_now();
  bool maybe_committed_ = false;
};

// Calls `attempt` again, on the refreshed table, for as long as it fails because another writer
// committed first or cleaned up what it was reading.
Status despite_other_writers(Table& table, const std::function<Status()>& attempt);

}  // namespace varve::history
