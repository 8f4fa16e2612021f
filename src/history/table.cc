#include "history/table.h"

#include <algorithm>
#include <set>

namespace varve::history {
namespace {

// Why `change` no longer holds now that others have moved the table from `before` to `now`.
std::optional<std::string_view> overtaken(const delta::Change& change,
                                          const delta::Snapshot& before,
                                          const delta::Snapshot& now) {
  if (change.counters.contains(kLastLoad) &&
      now.counter(kLastLoad, kBeginning) != before.counter(kLastLoad, kBeginning)) {
    return "another load came first";
  }
  std::set<std::string_view> present;
  for (const delta::DataFile& file : now.files) present.insert(file.path);
  for (const std::string& path : change.removed) {
    if (!present.contains(path)) return "another writer replaced the same files";
  }
  // A load that rewrites files, such as an erasure, must have seen all that there are.
  if (change.changes_data && !change.removed.empty()) return "another commit came first";
  return {};
}

}  // namespace

Result<Table> Table::open(std::shared_ptr<store::ObjectStore> history, config::TableName name) {
  Table table(std::move(history), std::move(name));
  table.snapshot_ = TRY(table.log().latest());
  TRY(table.read_shapes());
  return table;
}

std::string Table::key(std::string_view path) const { return (name_.text() + "/").append(path); }

Instant Table::next_system_time(Instant now) const { return std::max(now, last_load() + 1); }

const Shape* Table::shape_at(Instant system_time) const {
  if (shapes_.empty()) return nullptr;
  const auto later = std::ranges::upper_bound(shapes_, system_time, {}, &Shape::since);
  return later == shapes_.begin() ? &*later : &*std::prev(later);
}

std::vector<delta::DataFile> Table::files(std::initializer_list<Content> contents) const {
  std::vector<delta::DataFile> chosen;
  for (const delta::DataFile& file : snapshot_.files) {
    if (std::ranges::contains(contents, content_of(file))) chosen.push_back(file);
  }
  return chosen;
}

Status Table::read_shapes() {
  if (snapshot_.version < 0) return {};
  auto shapes = shapes_of(snapshot_.metadata);
  if (!shapes) return fail(std::move(shapes).error().at(store_->url(name_.text())));
  shapes_ = *std::move(shapes);
  return {};
}

Status Table::refresh() {
  const int64_t version = snapshot_.version;
  TRY(log().catch_up(snapshot_));
  return snapshot_.version == version ? Status() : read_shapes();
}

Status Table::commit(const delta::Change& change, Instant started) {
  const auto conflict = [&](std::string_view cause) {
    return fail({ErrorKind::Conflict, "commit-conflict", std::string(cause), "run again",
                 store_->url(name_.text())});
  };
  const delta::Snapshot before = snapshot_;
  while (true) {
    const Status committed = log().commit(snapshot_, change);
    if (committed) return read_shapes();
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

}  // namespace varve::history
