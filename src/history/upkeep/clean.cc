#include "history/upkeep/clean.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "history/upkeep/rewrite.h"

namespace varve::history {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// A store dates files by its own clock, and a writer dates its start by another.
constexpr Duration kClockSkew = kHour;

// Takes out of `orphans` the files that the table names, or that a commit from `first` on replaced.
Status spare_named(const Table& table, int64_t first, Objects& orphans) {
  std::set<std::string> named;
  for (const delta::DataFile& file : table.snapshot().files) named.insert(table.key(file.path));
  const auto spare = [&] {
    std::erase_if(orphans, [&](const auto& object) { return named.contains(object.key); });
  };
  spare();
  for (int64_t version = first; version <= table.snapshot().version && !orphans.empty();
       ++version) {
    const delta::Commit commit = TRY(table.log().read(version));
    for (const std::string& path : commit.change.removed) named.insert(table.key(path));
  }
  spare();
  return {};
}

}  // namespace

bool is_data_key(const Table& table, std::string_view key) {
  return key.starts_with(table.key("kind="));
}

Result<Objects> find_orphans(const Table& table, Duration grace) {
  const Instant before = grace == 0 ? kForever : system_now() - grace;
  Objects objects = TRY(table.store().list(table.key(""), ""));

  int64_t first_recent = table.snapshot().version + 1;
  for (; first_recent > 0; --first_recent) {
    const std::string key = table.log().key(first_recent - 1);
    const auto commit = std::ranges::lower_bound(objects, key, {}, &store::ObjectInfo::key);
    if (commit == objects.end() || commit->modified < before) break;
  }
  std::erase_if(objects, [&](const store::ObjectInfo& object) {
    return !is_data_key(table, object.key) || object.modified >= before;
  });
  TRY(spare_named(table, first_recent, objects));
  return objects;
}

Status commit_cutoff(Table& table, Duration grace) {
  return despite_other_writers(table, [&] {
    const Instant now = system_now();
    const Instant last = table.snapshot().counter(kCutoff, kBeginning);
    return table.commit({.operation = "clean",
                         .time = now,
                         .counters = {{kCutoff, std::max(now - grace + kClockSkew, last + 1)}},
                         .changes_data = false},
                        kBeginning);
  });
}

Result<Objects> clean_up(Table& table, Duration grace) {
  if (table.snapshot().version < 0) return Objects();
  Objects orphans = TRY(find_orphans(table, grace));
  if (orphans.empty()) return orphans;

  // Writers that got in before the cutoff may have named some of them.
  const int64_t seen = table.snapshot().version;
  TRY(commit_cutoff(table, grace));
  TRY(spare_named(table, grace == 0 ? table.snapshot().version : seen + 1, orphans));
  TRY(remove_objects(table.store(), orphans));
  return orphans;
}

Status remove_caches(const Table& table, const Notes& notes) {
  TRY(remove_objects(table.store(), TRY(table.store().list(table.key(kCacheFolder), ""))));
  return save_notes(table, notes, {});
}

Status remove_history(store::ObjectStore& history, const config::TableName& name) {
  TRY(delta::Log(history, name.text() + "/").remove());
  return remove_folder(history, name.text() + "/");
}

Status remove_folder(store::ObjectStore& store, const std::string& folder) {
  TRY(remove_objects(store, TRY(store.list(folder, ""))));
  TRY(store.purge(folder));
  return store.forget_folder(folder);
}

Status remove_objects(store::ObjectStore& store, std::span<const store::ObjectInfo> objects) {
  const auto remove = [&](size_t i) { return store.remove(objects[i].key); };
  return parallel_for(objects.size(), remove, store.concurrency());
}

}  // namespace varve::history
