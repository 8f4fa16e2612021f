// Replacing a table's data files with others: what compaction, retention and erasure share.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "table/id_set.h"
#include "table/ledger.h"
#include "table/rows.h"

namespace varve::maintain {

inline constexpr uint64_t kMostFileRows = uint64_t{2} << 20;

// Returns the tier that a belief belongs in: Open, Ended or Past.
table::Content tier_of(const table::StoredRow& belief);

// Appends the files that hold a row which an amendment refers to.
Status add_amended_files(const table::Table& table, std::vector<delta::DataFile>& chosen);

// One commit in the making. Each step writes its files at once, and may replace a file only once.
class Rewrite {
 public:
  Rewrite(table::Table& table, std::string operation)
      : table_(table), change_{std::move(operation)} {}

  Rewrite(const Rewrite&) = delete;

  // Deletes the files written, unless they may be committed: they can hold what a rival erased.
  ~Rewrite();

  // Joins the files of each list, which have the same Content, unless a fold has taken them. The
  // rows keep their values and their order.
  Status merge(std::vector<std::vector<delta::DataFile>> merges);

  // Rewrites `files`, and those that amendments refer to, with all amendments folded in.
  Status fold(std::vector<delta::DataFile> files) { return fold_without(std::move(files), {}); }

  // Folds the amendments as fold() does, and leaves out every belief and event with one of these
  // ids.
  Status drop_rows(const table::IdSet& ids);

  // Writes new rows.
  Status add(table::Content content, std::span<const table::StoredRow> rows);

  // Rewrites the ledger's files that have an entry for which `drop` holds.
  Status drop_entries(const std::function<bool(const table::LedgerEntry&)>& drop);

  [[nodiscard]] const delta::Change& change() const { return change_; }

  // Commits a rewrite that changes no answer.
  Status commit();

  // Commits a rewrite that changes answers. It counts as a load, and adds `entries` and a Commit
  // entry to the ledger.
  Status commit_load(table::CommitDetail detail, std::vector<table::LedgerEntry> entries,
                     Instant now);

 private:
  Status fold_without(std::vector<delta::DataFile> files, const table::IdSet& ids);
  void remove(std::span<const delta::DataFile> files);

  table::Table& table_;
  delta::Change change_;
  Instant started_ = system_now();
  bool maybe_committed_ = false;
};

}  // namespace varve::maintain
