#include "history/upkeep/rewrite.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>
#include <set>

#include "history/upkeep/amendments.h"
#include "store/retry.h"

namespace varve::history {
namespace {

// Writes rows of one content, and starts a new file when one is full.
class Output {
 public:
  Output(const Table& table, Content content, std::vector<delta::DataFile>& written)
      : table_(table), content_(content), written_(written) {}

  Status write(std::span<const StoredRow> rows) {
    if (rows_ >= kMostFileRows) TRY(finish());
    if (!writer_) writer_.emplace(table_, content_, stored_columns(table_.shapes()));
    rows_ += rows.size();
    return writer_->write(rows);
  }

  // Takes those of `rows` that belong in this content, which for events is those still believed.
  Status write_own(std::span<const StoredRow> rows) {
    own_.clear();
    for (const StoredRow& row : rows) {
      const bool past = row.system_to != kForever;
      if (content_ == Content::Events ? !past : content_ == tier_of(row)) own_.push_back(row);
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
  const Table& table_;
  Content content_;
  std::vector<delta::DataFile>& written_;
  std::optional<RowWriter> writer_;
  uint64_t rows_ = 0;
  Buffer<StoredRow> own_;
};

Result<size_t> count_rows(const Table& table, const delta::DataFile& file,
                          std::function<bool(const StoredRow&)> which) {
  size_t count = 0;
  const auto add = [&](std::span<const StoredRow> rows) {
    count += rows.size();
    return Status();
  };
  TRY(scan_rows(table, {.files = {file}, .keep = std::move(which), .take = add}));
  return count;
}

Status write_folded(const Table& table, Scan scan, std::initializer_list<Content> contents,
                    std::vector<delta::DataFile>& written) {
  if (scan.files.empty()) return {};
  std::deque<Output> outputs;
  for (const Content content : contents) outputs.emplace_back(table, content, written);
  scan.whole_rows = true;
  scan.take = [&](std::span<const StoredRow> rows) -> Status {
    for (Output& output : outputs) TRY(output.write_own(rows));
    return {};
  };
  TRY(scan_folded(table, scan));
  for (Output& output : outputs) TRY(output.finish());
  return {};
}

}  // namespace

Content tier_of(const StoredRow& belief) {
  if (belief.system_to != kForever) return Content::Past;
  return belief.valid_to != kForever ? Content::Ended : Content::Open;
}

uint64_t total_rows(std::span<const delta::DataFile> files) {
  uint64_t rows = 0;
  for (const delta::DataFile& file : files) rows += file.rows;
  return rows;
}

uint64_t total_bytes(std::span<const delta::DataFile> files) {
  uint64_t bytes = 0;
  for (const delta::DataFile& file : files) bytes += file.size;
  return bytes;
}

// Most amendments end an open row, so the other files, which grow with the years, are read only
// while some amendment has not met its row.
Status add_amended_files(const Table& table, std::vector<delta::DataFile>& chosen) {
  std::vector<delta::DataFile> candidates = table.files({Content::Open});
  std::ranges::reverse_copy(table.files({Content::Ended, Content::Events}),
                            std::back_inserter(candidates));
  return Amendments::for_each_range(table, [&](const Amendments& amendments) -> Status {
    size_t found = 0;
    for (const delta::DataFile& file : candidates) {
      if (found >= amendments.id_count()) break;
      const auto amended = [&](const StoredRow& row) { return amendments.amends(row); };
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
    if (!table_.store().remove(table_.key(file.path))) return;  // A clean-up will.
  }
}

void Rewrite::remove(std::span<const delta::DataFile> files) {
  for (const delta::DataFile& file : files) change_.removed.push_back(file.path);
}

bool Rewrite::replaces(const delta::DataFile& file) const {
  return std::ranges::contains(change_.removed, file.path);
}

Status Rewrite::merge(std::span<const delta::DataFile> files) {
  remove(files);
  const Content content = content_of(files.front());
  if (content == Content::Ledger) {
    std::vector<LedgerEntry> entries;
    for (const delta::DataFile& file : files) {
      std::ranges::move(TRY(read_ledger_file(table_, file)), std::back_inserter(entries));
    }
    if (!std::ranges::is_sorted(entries, {}, &LedgerEntry::system_time)) {
      std::ranges::stable_sort(entries, {}, &LedgerEntry::system_time);
    }
    change_.added.push_back(TRY(write_ledger(table_, entries)));
    return {};
  }
  Output output(table_, content, change_.added);
  TRY(scan_rows(table_, {.files = {files.begin(), files.end()},
                         .whole_rows = true,
                         .take = [&](auto rows) { return output.write(rows); }}));
  return output.finish();
}

Status Rewrite::drop_rows(const IdSet& ids) {
  std::vector<delta::DataFile> holding;
  for (const delta::DataFile& file :
       table_.files({Content::Open, Content::Ended, Content::Past, Content::Events})) {
    const auto dropped = [&](const StoredRow& row) { return ids.contains(row.id); };
    if (TRY(count_rows(table_, file, dropped)) > 0) holding.push_back(file);
  }
  return fold_without(std::move(holding), ids);
}

Status Rewrite::fold_without(std::vector<delta::DataFile> files, const IdSet& ids) {
  TRY(add_amended_files(table_, files));
  std::set<std::string_view> paths;
  for (const delta::DataFile& file : files) paths.insert(file.path);

  Scan beliefs, events;
  for (const delta::DataFile& file : table_.snapshot().files) {
    if (!paths.contains(file.path)) continue;
    (content_of(file) == Content::Events ? events : beliefs).files.push_back(file);
  }
  beliefs.keep = events.keep = [&](const StoredRow& row) { return !ids.contains(row.id); };
  remove(beliefs.files);
  remove(events.files);
  remove(table_.files({Content::Amendments}));
  TRY(write_folded(table_, beliefs, {Content::Open, Content::Ended, Content::Past}, change_.added));
  return write_folded(table_, events, {Content::Events}, change_.added);
}

Status Rewrite::add(Content content, std::span<const StoredRow> rows) {
  Output output(table_, content, change_.added);
  TRY(output.write(rows));
  return output.finish();
}

Status Rewrite::drop_entries(const std::function<bool(const LedgerEntry&)>& drop) {
  for (const delta::DataFile& file : table_.files({Content::Ledger})) {
    std::vector<LedgerEntry> entries = TRY(read_ledger_file(table_, file));
    if (std::erase_if(entries, drop) == 0) continue;
    change_.removed.push_back(file.path);
    if (!entries.empty()) change_.added.push_back(TRY(write_ledger(table_, entries)));
  }
  return {};
}

Status Rewrite::commit() {
  change_.time = system_now();
  change_.changes_data = change_.counters.contains(kLastLoad);
  Status committed = table_.commit(change_, started_);
  maybe_committed_ = committed || committed.error().kind != ErrorKind::Conflict;
  return committed;
}

Status Rewrite::commit_load(CommitDetail detail, std::vector<LedgerEntry> entries, Instant now) {
  const Instant system_time = table_.next_system_time(now);
  detail.operation = change_.operation;
  detail.user = current_user();
  entries.insert(entries.begin(), {.kind = LedgerEntry::Commit, .detail = detail.to_json()});
  for (LedgerEntry& entry : entries) entry.system_time = system_time;
  change_.added.push_back(TRY(write_ledger(table_, entries)));
  change_.counters[kLastLoad] = system_time;
  return commit();
}

Status despite_other_writers(Table& table, const std::function<Status()>& attempt) {
  constexpr store::Backoff kBackoff{.attempts = 20, .first = 5 * kMillisecond};
  for (int tries = 1;; ++tries) {
    const int64_t version = table.snapshot().version;
    const Status status = attempt();
    if (status || tries == kBackoff.attempts) return status;
    const ErrorKind kind = status.error().kind;
    if (kind != ErrorKind::Conflict && kind != ErrorKind::NotFound) return status;
    kBackoff.wait(tries);
    TRY(table.refresh());
    if (table.snapshot().version == version) return status;
  }
}

}  // namespace varve::history
