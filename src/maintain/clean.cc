#include "maintain/clean.h"

#include <algorithm>
#include <set>

namespace varve::maintain {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// A store dates files by its own clock, and a writer dates its start by another.
constexpr Duration kClockSkew = kHour;

// Takes out of `orphans` the files that the table names, or that a commit from `first` on replaced.
Status spare_named(const delta::Log& log, const delta::Snapshot& snapshot, int64_t first,
                   Objects& orphans) {
  std::set<std::string> named;
  for (const delta::DataFile& file : snapshot.files) named.insert(log.key_of(file.path));
  const auto spare = [&] {
    std::erase_if(orphans, [&](const auto& object) { return named.contains(object.key); });
  };
  spare();
  for (int64_t version = first; version <= snapshot.version && !orphans.empty(); ++version) {
    const delta::Commit commit = TRY(log.read(version));
    for (const std::string& path : commit.change.removed) named.insert(log.key_of(path));
  }
  spare();
  return {};
}

}  // namespace

Result<Objects> orphans_among(Objects objects, const std::function<bool(std::string_view)>& is_data,
                              const delta::Log& log, const delta::Snapshot& snapshot,
                              Duration grace) {
  const Instant before = grace == 0 ? kForever : system_now() - grace;
  int64_t first_recent = snapshot.version + 1;
  for (; first_recent > 0; --first_recent) {
    const std::string key = log.key(first_recent - 1);
    const auto commit = std::ranges::lower_bound(objects, key, {}, &store::ObjectInfo::key);
    if (commit == objects.end() || commit->key != key || commit->modified < before) break;
  }
  std::erase_if(objects, [&](const store::ObjectInfo& object) {
    return !is_data(object.key) || object.modified >= before;
  });
  TRY(spare_named(log, snapshot, first_recent, objects));
  return objects;
}

Result<Objects> find_orphans(const table::Table& table, Duration grace) {
  return orphans_among(TRY(table.store().list(table.key(""), "")),
                       std::bind_front(table::is_data_key, std::cref(table)), table.log(),
                       table.snapshot(), grace);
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
  TRY(spare_named(table.log(), table.snapshot(), grace == 0 ? table.snapshot().version : seen + 1,
                  orphans));
  TRY(table::remove_objects(table.store(), orphans));
  return orphans;
}

}  // namespace varve::maintain
