#include "history/upkeep/publish.h"

#include <fmt/format.h>

#include <algorithm>

#include "history/upkeep/amendments.h"
#include "history/upkeep/clean.h"
#include "history/upkeep/published_files.h"
#include "history/upkeep/rewrite.h"
#include "history/upkeep/takeover.h"

namespace varve::history {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// In the published table.
constexpr const char* kSourceProperty = "varve.source";
constexpr const char* kSourceIdProperty = "varve.source.id";

bool is_own_file(const store::ObjectInfo& object) {
  return object.key.starts_with(kPublishedPrefix) && object.key.ends_with(".parquet") &&
         !object.key.contains('/');
}

Status check_target(const Table& table, const delta::Snapshot& before, const Objects& held,
                    const store::ObjectStore& target) {
  const auto has = [&](const char* property, const std::string& value) {
    const auto found = before.metadata.configuration.find(property);
    return found != before.metadata.configuration.end() && found->second == value;
  };
  // The id stays when a table is renamed, and the name when its history is made anew.
  const bool own = before.version < 0 ? std::ranges::all_of(held, is_own_file)
                                      : has(kSourceProperty, table.name().text()) ||
                                            has(kSourceIdProperty, table.snapshot().metadata.id);
  if (own) return {};
  return fail(usage_error("destination-in-use",
                          fmt::format("this holds something other than a publication of {}",
                                      table.name().text()),
                          "give a place that is empty")
                  .at(target.url("")));
}

bool holds_exactly(const Objects& held, const delta::Snapshot& snapshot) {
  return std::ranges::is_permutation(held, snapshot.files, {}, &store::ObjectInfo::key,
                                     &delta::DataFile::path);
}

Result<uint64_t> count_versions(const Table& table) {
  uint64_t count = 0;
  const auto take = [&](std::span<const StoredRow> rows) {
    count += std::ranges::count(rows, kForever, &StoredRow::system_to);
    return Status();
  };
  TRY(scan_folded(table, {.files = table.files({Content::Open, Content::Ended}), .take = take}));
  return count;
}

// The change that refreshes `before`, short of its new files.
delta::Change refreshing(const delta::Snapshot& before, const Table& table, const Shape& shape) {
  delta::Change change{.operation = "publish",
                       .time = system_now(),
                       .counters = {{kLastLoad, std::max<int64_t>(table.last_load(), 0)}}};
  for (const delta::DataFile& file : before.files) change.removed.push_back(file.path);

  delta::Metadata metadata = before.metadata;
  if (before.version < 0) metadata = {.id = random_uuid(), .created = change.time};
  metadata.fields = published_fields(shape);
  metadata.configuration[kSourceProperty] = table.name().text();
  metadata.configuration[kSourceIdProperty] = table.snapshot().metadata.id;
  if (metadata.fields != before.metadata.fields ||
      metadata.configuration != before.metadata.configuration) {
    change.metadata = std::move(metadata);
  }
  return change;
}

Status commit_or_take_back(store::ObjectStore& target, delta::Snapshot& snapshot,
                           const delta::Change& change) {
  Status committed = delta::Log(target, "").commit(snapshot, change);
  if (!committed && committed.error().kind == ErrorKind::Conflict) {
    for (const delta::DataFile& file : change.added) TRY(target.remove(file.path));
  }
  return committed;
}

Result<Published> refresh(Table& table, const config::Table& settings, const Place& place,
                          bool plan) {
  // Listed before the log is read: another publisher's files can be among these only if its commit
  // is in `snapshot` or will lose to this one.
  store::ObjectStore& target = *place.store;
  Objects old = TRY(target.list("", ""));
  delta::Snapshot snapshot = TRY(delta::Log(target, "").latest());
  TRY(check_target(table, snapshot, old, target));
  if (!plan) TRY(record_place(table, kPublishedTo, place.location));
  std::erase_if(old, [&](const store::ObjectInfo& object) {
    return !is_own_file(object) &&
           !std::ranges::contains(snapshot.files, object.key, &delta::DataFile::path);
  });

  const Shape shape = table.shapes().empty() ? declared_shape(settings) : table.shapes().back();
  delta::Change change = refreshing(snapshot, table, shape);
  if (!change.metadata && snapshot.counter(kLastLoad, -1) == change.counters[kLastLoad] &&
      holds_exactly(old, snapshot)) {
    return Published{total_rows(snapshot.files), false};
  }
  std::vector<std::string> replaced;
  for (const store::ObjectInfo& object : old) replaced.push_back(target.url(object.key));
  if (plan) return Published{TRY(count_versions(table)), true, replaced};

  change.added = TRY(write_versions(table, shape, target));
  TRY(commit_or_take_back(target, snapshot, change));
  TRY(remove_objects(target, old));
  return Published{total_rows(change.added), true, replaced};
}

}  // namespace

Result<Published> publish(const Workspace& workspace, const config::Table& settings,
                          const Place& place, bool plan) {
  TRY(check_destination(workspace, settings, place));
  Table table =
      TRY(plan ? Table::find(workspace.history, settings) : open_for_writing(workspace, settings));
  Published published;
  TRY(despite_other_writers(table, [&]() -> Status {
    published = TRY(refresh(table, settings, place, plan));
    return {};
  }));
  return published;
}

}  // namespace varve::history
