#include "maintain/rewrite.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>
#include <ranges>
#include <set>

#include "base/parallel.h"
#include "table/amendments.h"

namespace varve::maintain {
namespace {

// Writes rows of one content, and starts a new file when one is full.
class RollingWriter {
 public:
  RollingWriter(const table::Table& table, table::Content content,
                std::vector<delta::DataFile>& written)
      : table_(table), content_(content), written_(written) {}

  Status write(std::span<const table::StoredRow> rows) {
    if (rows_ >= kMostFileRows) TRY(finish());
    if (!writer_) writer_.emplace(table_, content_, table::stored_columns(table_.schemas()));
    rows_ += rows.size();
    return writer_->write(rows);
  }

  // Takes those of `rows` that belong in this content, which for events is those still believed.
  Status write_own(std::span<const table::StoredRow> rows) {
    own_.clear();
    for (const table::StoredRow& row : rows) {
      const bool past = row.system_to != kForever;
      if (content_ == table::Content::Events ? !past : content_ == tier_of(row))
        own_.push_back(row);
    }
    return write(own_);
  }

  Status finish() {
    if (writer_) TRY(writer_->finish(written_));
    writer_.reset();
    rows_ = 0;
    return {};
  }

 private:
  const table::Table& table_;
  table::Content content_;
  std::vector<delta::DataFile>& written_;
  std::optional<table::RowWriter> writer_;
  uint64_t rows_ = 0;
  Buffer<table::StoredRow> own_;
};

Result<size_t> count_rows(const table::Table& table, const delta::DataFile& file,
                          std::function<bool(const table::StoredRow&)> which) {
  size_t count = 0;
  const auto add = [&](std::span<const table::StoredRow> rows) {
    count += rows.size();
    return Status();
  };
  TRY(table::scan_rows(table, {.files = {file}, .keep = std::move(which), .take = add}));
  return count;
}

Status write_folded(const table::Table& table, table::Scan scan,
                    std::initializer_list<table::Content> contents,
                    std::vector<delta::DataFile>& written) {
  if (scan.files.empty()) return {};
  std::deque<RollingWriter> outputs;
  for (const table::Content content : contents) outputs.emplace_back(table, content, written);
  scan.whole_rows = true;
  scan.take = [&](std::span<const table::StoredRow> rows) -> Status {
    for (RollingWriter& output : outputs) TRY(output.write_own(rows));
    return {};
  };
  TRY(table::scan_folded(table, scan));
  for (RollingWriter& output : outputs) TRY(output.finish());
  return {};
}

Status write_merged(const table::Table& table, std::span<const delta::DataFile> files,
                    std::vector<delta::DataFile>& written) {
  const table::Content content = table::content_of(files.front());
  if (content == table::Content::Ledger) {
    std::vector<table::LedgerEntry> entries;
    for (const delta::DataFile& file : files) {
      std::ranges::move(TRY(table::read_ledger_file(table, file)), std::back_inserter(entries));
    }
    if (!std::ranges::is_sorted(entries, {}, &table::LedgerEntry::system_time)) {
      std::ranges::stable_sort(entries, {}, &table::LedgerEntry::system_time);
    }
    written.push_back(TRY(table::write_ledger(table, entries)));
    return {};
  }
  RollingWriter output(table, content, written);
  TRY(table::scan_rows(table, {.files = {files.begin(), files.end()},
                               .whole_rows = true,
                               .take = [&](auto rows) { return output.write(rows); }}));
  return output.finish();
}

}  // namespace

table::Content tier_of(const table::StoredRow& belief) {
  if (belief.system_to != kForever) return table::Content::Past;
  return belief.valid_to != kForever ? table::Content::Ended : table::Content::Open;
}

// Most amendments end an open row, so the other files, which grow with the years, are read only
// while some amendment has not met its row.
Status add_amended_files(const table::Table& table, std::vector<delta::DataFile>& chosen) {
  std::vector<delta::DataFile> candidates = table.files({table::Content::Open});
  std::ranges::reverse_copy(table.files({table::Content::Ended, table::Content::Events}),
                            std::back_inserter(candidates));
  return table::Amendments::for_each_range(
      table, [&](const table::Amendments& amendments) -> Status {
        size_t found = 0;
        for (const delta::DataFile& file : candidates) {
          if (found >= amendments.id_count()) break;
          const auto amended = [&](const table::StoredRow& row) { return amendments.amends(row); };
          const size_t count = TRY(count_rows(table, file, amended));
          if (count > 0) chosen.push_back(file);
          found += count;
        }
        return {};
      });
}

Rewrite::~Rewrite() {
  if (maybe_committed_) return;
  for (const delta::DataFile& file : change_.added) {
    if (!table_.store().remove(table_.key(file.path))) return;  // A clean-up will remove the rest.
  }
}

void Rewrite::remove(std::span<const delta::DataFile> files) {
  for (const delta::DataFile& file : files) change_.removed.push_back(file.path);
}

Status Rewrite::merge(std::vector<std::vector<delta::DataFile>> merges) {
  std::erase_if(merges, [&](const auto& files) {
    return std::ranges::contains(change_.removed, files.front().path);
  });
  std::vector<std::vector<delta::DataFile>> written(merges.size());
  Status merged = parallel_for(
      merges.size(), [&](size_t i) { return write_merged(table_, merges[i], written[i]); });
  change_.added.append_range(written | std::views::join);
  for (const auto& files : merges) remove(files);
  return merged;
}

Status Rewrite::drop_rows(const table::IdSet& ids) {
  std::vector<delta::DataFile> holding;
  for (const delta::DataFile& file : table_.files({table::Content::Open, table::Content::Ended,
                                                   table::Content::Past, table::Content::Events})) {
    const auto dropped = [&](const table::StoredRow& row) { return ids.contains(row.id); };
    if (TRY(count_rows(table_, file, dropped)) > 0) holding.push_back(file);
  }
  return fold_without(std::move(holding), ids);
}

Status Rewrite::fold_without(std::vector<delta::DataFile> files, const table::IdSet& ids) {
  TRY(add_amended_files(table_, files));
  std::set<std::string_view> paths;
  for (const delta::DataFile& file : files) paths.insert(file.path);

  table::Scan beliefs, events;
  for (const delta::DataFile& file : table_.snapshot().files) {
    if (!paths.contains(file.path)) continue;
    (table::content_of(file) == table::Content::Events ? events : beliefs).files.push_back(file);
  }
  beliefs.keep = events.keep = [&](const table::StoredRow& row) { return !ids.contains(row.id); };
  remove(beliefs.files);
  remove(events.files);
  remove(table_.files({table::Content::Amendments}));
  TRY(write_folded(table_, beliefs,
                   {table::Content::Open, table::Content::Ended, table::Content::Past},
                   change_.added));
  return write_folded(table_, events, {table::Content::Events}, change_.added);
}

Status Rewrite::add(table::Content content, std::span<const table::StoredRow> rows) {
  RollingWriter output(table_, content, change_.added);
  TRY(output.write(rows));
  return output.finish();
}

Status Rewrite::drop_entries(const std::function<bool(const table::LedgerEntry&)>& drop) {
  for (const delta::DataFile& file : table_.files({table::Content::Ledger})) {
    std::vector<table::LedgerEntry> entries = TRY(table::read_ledger_file(table_, file));
    if (std::erase_if(entries, drop) == 0) continue;
    change_.removed.push_back(file.path);
    if (!entries.empty()) change_.added.push_back(TRY(table::write_ledger(table_, entries)));
  }
  return {};
}

Status Rewrite::commit() {
  change_.time = system_now();
  change_.changes_data = change_.counters.contains(table::kLastLoad);
  Status committed = table_.commit(change_, started_);
  maybe_committed_ = committed || committed.error().kind != ErrorKind::Conflict;
  return committed;
}

Status Rewrite::commit_load(table::CommitDetail detail, std::vector<table::LedgerEntry> entries,
                            Instant now) {
  const Instant system_time = table_.next_system_time(now);
  detail.operation = change_.operation;
  detail.user = table::current_user();
  change_.added.push_back(
      TRY(table::write_ledger_of_load(table_, detail, std::move(entries), system_time)));
  change_.counters[table::kLastLoad] = system_time;
  return commit();
}

}  // namespace varve::maintain
