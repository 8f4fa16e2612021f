#include "publish/publish.h"

#include <fmt/format.h>

#include <algorithm>

#include "maintain/clean.h"
#include "maintain/rewrite.h"
#include "maintain/takeover.h"
#include "publish/files.h"
#include "replica/residency.h"
#include "table/amendments.h"

namespace varve::publish {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// These are properties of the published table.
constexpr const char* kSourceProperty = "varve.source";
constexpr const char* kSourceIdProperty = "varve.source.id";

bool is_own_file(const store::ObjectInfo& object) {
  return object.key.starts_with(table::kPublishedPrefix) && object.key.ends_with(".parquet") &&
         !object.key.contains('/');
}

Status check_target(const table::Table& table, const delta::Snapshot& before, const Objects& held,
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

Result<uint64_t> count_versions(const table::Table& table) {
  uint64_t count = 0;
  const auto take = [&](std::span<const table::StoredRow> rows) {
    count += std::ranges::count(rows, kForever, &table::StoredRow::system_to);
    return Status();
  };
  TRY(table::scan_folded(
      table, {.files = table.files({table::Content::Open, table::Content::Ended}), .take = take}));
  return count;
}

// Returns the change that refreshes `before`, without its new files.
delta::Change refreshing(const delta::Snapshot& before, const table::Table& table,
                         const table::SchemaVersion& schema) {
  delta::Change change{.operation = "publish",
                       .time = system_now(),
                       .counters = {{table::kLastLoad, std::max<int64_t>(table.last_load(), 0)}}};
  for (const delta::DataFile& file : before.files) change.removed.push_back(file.path);

  delta::Metadata metadata = before.metadata;
  if (before.version < 0) metadata = {.id = random_uuid(), .created = change.time};
  metadata.fields = published_fields(schema);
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

Result<Published> refresh(table::Table& table, const config::Table& settings,
                          const table::Place& place, bool plan) {
  // The files are listed before the log is read: another publisher's files can be among these only
  // if its commit is in `snapshot` or will lose to this one.
  store::ObjectStore& target = *place.store;
  Objects old = TRY(target.list("", ""));
  delta::Snapshot snapshot = TRY(delta::Log(target, "").latest());
  TRY(check_target(table, snapshot, old, target));
  if (!plan) TRY(table::record_place(table, table::kPublishedTo, place.location));
  std::erase_if(old, [&](const store::ObjectInfo& object) {
    return !is_own_file(object) &&
           !std::ranges::contains(snapshot.files, object.key, &delta::DataFile::path);
  });

  table::SchemaVersion schema =
      table.schemas().empty() ? table::declared_schema(settings) : table.schemas().back();
  schema.columns = schema.shown_columns();
  delta::Change change = refreshing(snapshot, table, schema);
  if (!change.metadata &&
      snapshot.counter(table::kLastLoad, -1) == change.counters[table::kLastLoad] &&
      holds_exactly(old, snapshot)) {
    return Published{table::total_rows(snapshot.files), false};
  }
  std::vector<std::string> replaced;
  for (const store::ObjectInfo& object : old) replaced.push_back(target.url(object.key));
  if (plan) return Published{TRY(count_versions(table)), true, replaced};

  change.added = TRY(write_versions(table, schema, target));
  TRY(commit_or_take_back(target, snapshot, change));
  TRY(table::remove_objects(target, old));
  return Published{table::total_rows(change.added), true, replaced};
}

}  // namespace

Result<Published> publish(const table::Workspace& workspace, const config::Table& settings,
                          const table::Place& place, bool plan) {
  TRY(replica::check_destination(workspace, settings, place));
  table::Table table = TRY(plan ? table::Table::find(workspace.history, settings)
                                : maintain::open_for_writing(workspace, settings));
  Published published;
  TRY(table::retry_on_conflict(table, [&]() -> Status {
    published = TRY(refresh(table, settings, place, plan));
    return {};
  }));
  return published;
}

}  // namespace varve::publish
