#include "maintain/clean.h"

#include <algorithm>
#include <set>

namespace varve::maintain {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// A store dates files by its own clock, and a writer dates its start by another.
constexpr Duration kClockSkew = kHour;

// Takes out of `orphans` the files that the table names, or that a commit from `first` on replaced.
Status spare_named(const table::Table& table, int64_t first, Objects& orphans) {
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

Result<Objects> find_orphans(const table::Table& table, Duration grace) {
  const Instant before = grace == 0 ? kForever : system_now() - grace;
  Objects objects = TRY(table.store().list(table.key(""), ""));

  int64_t first_recent = table.snapshot().version + 1;
  for (; first_recent > 0; --first_recent) {
    const std::string key = table.log().key(first_recent - 1);
    const auto commit = std::ranges::lower_bound(objects, key, {}, &store::ObjectInfo::key);
    if (commit == objects.end() || commit->modified < before) break;
  }
  std::erase_if(objects, [&](const store::ObjectInfo& object) {
    return !table::is_data_key(table, object.key) || object.modified >= before;
  });
  TRY(spare_named(table, first_recent, objects));
  return objects;
}

Status commit_cutoff(table::Table& table, Duration grace) {
  return table::retry_on_conflict(table, [&] {
    const Instant now = system_now();
    const Instant last = table.snapshot().counter(table::kCutoff, kBeginning);
    return table.commit(
        {.operation = "clean",
         .time = now,
         .counters = {{table::kCutoff, std::max(now - grace + kClockSkew, last + 1)}},
         .changes_data = false},
        kBeginning);
  });
}

Result<Objects> clean_up(table::Table& table, Duration grace) {
  if (table.snapshot().version < 0) return Objects();
  Objects orphans = TRY(find_orphans(table, grace));
  if (orphans.empty()) return orphans;

  // Writers that got in before the cutoff may have named some of them.
  const int64_t seen = table.snapshot().version;
  TRY(commit_cutoff(table, grace));
  TRY(spare_named(table, grace == 0 ? table.snapshot().version : seen + 1, orphans));
  TRY(table::remove_objects(table.store(), orphans));
  return orphans;
}

}  // namespace varve::maintain
