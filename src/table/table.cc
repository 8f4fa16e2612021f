#include "table/table.h"

#include <algorithm>
#include <random>
#include <set>
#include <tuple>

namespace varve::table {
namespace {

// Returns why `change` no longer holds now that others have moved the table from `before` to `now`,
// or nothing if it still does.
std::optional<std::string_view> overtaken(const delta::Change& change,
                                          const delta::Snapshot& before,
                                          const delta::Snapshot& now) {
  if (change.counters.contains(kLastLoad) &&
      now.counter(kLastLoad, kBeginning) != before.counter(kLastLoad, kBeginning)) {
    return "another load came first";
  }
  if (change.metadata && now.metadata.configuration != before.metadata.configuration)
    return "another commit changed the table's description";
  std::set<std::string_view> present;
  for (const delta::DataFile& file : now.files) present.insert(file.path);
  for (const std::string& path : change.removed) {
    if (!present.contains(path)) return "another writer replaced the same files";
  }
  // A load that rewrites files, such as an erasure, must have seen all that there are.
  if (change.changes_data && !change.removed.empty()) return "another commit came first";
  return {};
}

bool is_seal_of(const delta::Metadata& metadata, const config::TableName& folder) {
  const auto from = metadata.configuration.find(kMovedFrom);
  return from != metadata.configuration.end() && from->second == folder.text();
}

}  // namespace

Error moved_away(const store::ObjectStore& history, const config::TableName& folder) {
  return usage_error("table-moved", "this history has been dropped, or given to another name",
                     "use the varve.toml in which the new name continues this one")
      .at(history.url(folder.text()));
}

bool is_sealed(store::ObjectStore& history, const config::TableName& folder) {
  const delta::Log log(history, folder.text() + "/");
  const int64_t last = log.last_version().value_or(-1);
  // A history that moved away and back has its old seal in the middle, and may have lost its end.
  if (last < 0 || last < log.read_checkpoint().value_or(delta::Snapshot()).version) return false;
  const Result<delta::Commit> commit = log.read(last);
  return commit && commit->change.metadata && is_seal_of(*commit->change.metadata, folder);
}

Result<Table> Table::open(std::shared_ptr<store::ObjectStore> history, config::TableName name) {
  Table table(std::move(history), std::move(name));
  table.snapshot_ = TRY(table.log().latest());
  TRY(table.read_schemas());
  return table;
}

Result<Table> Table::find(const std::shared_ptr<store::ObjectStore>& history,
                          const config::Table& settings) {
  Table own = TRY(open(history, settings.name));
  own.uses_snappy_ = settings.uses_snappy;
  if (own.snapshot_.version >= 0 || settings.continues.empty()) return own;

  const auto rank = [](const Table& table) {
    return std::tuple(table.snapshot_.version >= 0, table.last_load(), !table.is_moving());
  };
  Result<Table> best = own;
  for (const config::TableName& name : settings.earlier_names()) {
    Result<Table> earlier = open(history, name);
    if (best && (!earlier || rank(*earlier) > rank(*best))) best = std::move(earlier);
  }
  // Another process may have moved it meanwhile, and what was just read is then its remains.
  TRY(own.refresh());
  if (own.snapshot_.version >= 0) return own;
  if (best) best->name_ = settings.name;
  if (best) best->uses_snappy_ = settings.uses_snappy;
  return best;
}

bool Table::is_moving() const { return is_seal_of(snapshot_.metadata, folder_); }

std::string Table::key(std::string_view path) const { return (folder_.text() + "/").append(path); }

Instant Table::next_system_time(Instant now) const { return std::max(now, last_load() + 1); }

const SchemaVersion* Table::schema_at(Instant system_time) const {
  if (schemas_.empty()) return nullptr;
  const auto later = std::ranges::upper_bound(schemas_, system_time, {}, &SchemaVersion::since);
  return later == schemas_.begin() ? &*later : &*std::prev(later);
}

std::vector<delta::DataFile> Table::files(std::initializer_list<Content> contents) const {
  std::vector<delta::DataFile> chosen;
  for (const delta::DataFile& file : snapshot_.files) {
    if (std::ranges::contains(contents, content_of(file))) chosen.push_back(file);
  }
  return chosen;
}

Status Table::read_schemas() {
  if (snapshot_.version < 0) return {};
  auto schemas = schemas_of(snapshot_);
  if (!schemas) return fail(std::move(schemas).error().at(store_->url(folder_.text())));
  schemas_ = *std::move(schemas);
  return {};
}

Status Table::refresh() {
  const int64_t version = snapshot_.version;
  TRY(log().catch_up(snapshot_));
  return snapshot_.version == version ? Status() : read_schemas();
}

// A log takes its next version even if all the others have been deleted, which happens from the
// first on. So a commit whose predecessor is gone is part of no history, and is taken back.
Status Table::check_commit_stands() const {
  if (snapshot_.version == 0) return {};
  const Result<std::string> before = log().text(snapshot_.version - 1);
  if (before || before.error().kind != ErrorKind::Data) return {};
  TRY(store_->remove(log().key(snapshot_.version)));
  return fail(moved_away(*store_, folder_));
}

Status Table::commit(delta::Change change, Instant started) {
  const auto conflict = [&](std::string_view cause) {
    return fail({ErrorKind::Conflict, "commit-conflict", std::string(cause), "run again",
                 store_->url(folder_.text())});
  };
  const delta::Snapshot before = snapshot_;
  change.locks_out_writers = true;
  while (true) {
    if (is_moving() && change.operation != kRenameOperation)
      return fail(moved_away(*store_, folder_));
    delta::Change raised = change;
    if (!change.metadata && !snapshot_.locks_out_writers)
      raised.metadata = with_schemas(snapshot_.metadata, schemas_);
    const Status committed = log().commit(snapshot_, raised);
    if (committed) return check_commit_stands().and_then([this] { return read_schemas(); });
    if (committed.error().kind != ErrorKind::Conflict) return committed;

    const int64_t version = snapshot_.version;
    TRY(refresh());
    if (snapshot_.version == version) return committed;
    if (const auto cause = overtaken(change, before, snapshot_)) return conflict(*cause);
    const Instant cutoff = snapshot_.counter(kCutoff, kBeginning);
    if (cutoff != before.counter(kCutoff, kBeginning) && started <= cutoff) {
      return conflict("a clean-up may have taken this commit's files");
    }
  }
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

Status retry_on_conflict(Table& table, const std::function<Status()>& attempt) {
  constexpr int kMostRaces = 100;  // Each lost race means that another writer got its work done.
  for (int races = 1;; ++races) {
    const int64_t version = table.snapshot().version;
    const Status status = attempt();
    if (status || races > kMostRaces) return status;
    // A file can also vanish because a clean-up followed a commit that this writer has not seen.
    const ErrorKind kind = status.error().kind;
    if (kind != ErrorKind::Conflict && kind != ErrorKind::NotFound) return status;
    sleep_for(std::random_device()() % (std::min(races, 20) * 10 * kMillisecond));
    TRY(table.refresh());
    if (table.snapshot().version == version) return status;
  }
}

}  // namespace varve::table
