#include "maintain/archive.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/hash.h"
#include "base/parallel.h"
#include "formats/format.h"
#include "maintain/rewrite.h"
#include "maintain/takeover.h"
#include "replica/residency.h"

namespace varve::maintain {
namespace {

// Returns the days with an authoritative file that is neither loaded nor withdrawn as it now is.
Result<std::set<Day>> unsettled_days(store::ObjectStore& lake, std::span<const lake::File> files,
                                     std::span<const table::LedgerEntry> ledger,
                                     const config::Table& settings) {
  std::map<std::string_view, const table::LedgerEntry*> settled;
  for (const table::LedgerEntry& entry : ledger) {
    const bool settles =
        entry.kind == table::LedgerEntry::Load || entry.kind == table::LedgerEntry::Withdraw;
    if (settles || entry.kind == table::LedgerEntry::Archive) settled[entry.file] = &entry;
  }
  std::set<Day> days;
  for (const auto& versions : lake::highest_versions(files)) {
    for (const lake::File* file : versions) {
      if (!formats::file_type(file->name.suffix, settings.reading)) continue;
      const auto known = settled.find(file->object.key);
      const bool same =
          known != settled.end() &&
          (known->second->stamp == file->object.stamp ||
           known->second->checksum == TRY(store::checksum_of(*TRY(lake.open(file->object.key)))));
      if (!same) days.insert(file->name.day);
    }
  }
  return days;
}

// A link, a mount or another name for the server can lead back to the lake. The "copy" is then the
// file itself, which matches, and deleting it would leave none.
Status check_is_a_copy(store::ObjectStore& lake, const table::Place& to, const std::string& key) {
  // Two files in folders never share their change time; two objects in buckets can share an ETag.
  bool same = !to.location.is_s3() &&
              TRY(lake.open(key))->info().stamp == TRY(to.store->open(key))->info().stamp;
  if (!same) {
    const std::string probe = key.substr(0, key.rfind('/')) + "/.varve-probe-" + random_uuid();
    TRY(to.store->put(probe, "probe", store::WriteMode::Replace));
    const auto seen = lake.get_if_present(probe);
    TRY(to.store->remove(probe));
    same = TRY(auto(seen)).has_value();
  }
  if (!same) return {};
  return fail(usage_error("bad-location", "this is the lake's own file, under another name",
                          "nothing was deleted; archive to a place that does not lead to the lake")
                  .at(to.store->url(key)));
}

// Returns the file's checksum. A copy that an earlier attempt made is checked in the same way.
Result<std::string> copy_and_check(store::ObjectStore& lake, const table::Place& to,
                                   const std::string& key) {
  store::ObjectStore& target = *to.store;
  Result<std::string> checksum = table::copy_object(lake, target, key, store::WriteMode::Create);
  if (!checksum && checksum.error().kind == ErrorKind::Conflict) {
    TRY(check_is_a_copy(lake, to, key));
    checksum = store::checksum_of(*TRY(lake.open(key)));
  }
  if (!checksum || *checksum == TRY(store::checksum_of(*TRY(target.open(key))))) return checksum;
  return fail(data_error("archive-differs",
                         "the archive has other bytes under this name than the lake",
                         "nothing was deleted; move that file away, or archive to another place")
                  .at(target.url(key)));
}

Status record(table::Table& table, const std::vector<table::LedgerEntry>& entries,
              const Clock& clock) {
  return table::retry_on_conflict(table, [&]() -> Status {
    const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table));
    std::map<std::string_view, const table::LedgerEntry*> archived;
    for (const table::LedgerEntry& entry : ledger) {
      if (entry.kind == table::LedgerEntry::Archive) archived[entry.file] = &entry;
    }
    std::vector<table::LedgerEntry> news = entries;
    std::erase_if(news, [&](const table::LedgerEntry& entry) {
      const auto known = archived.find(entry.file);
      return known != archived.end() && known->second->checksum == entry.checksum &&
             known->second->detail == entry.detail;
    });
    if (news.empty()) return {};
    return Rewrite(table, "archive").commit_load({.run = random_uuid()}, std::move(news), clock());
  });
}

Status remove_if_unchanged(store::ObjectStore& lake, const store::ObjectInfo& object) {
  const auto now = lake.open(object.key);
  if (!now) return now.error().kind == ErrorKind::NotFound ? Status() : fail(now.error());
  if ((*now)->info().stamp == object.stamp) return lake.remove_copied(object);
  return fail(data_error("file-changed", "the file changed while it was being archived, and stays",
                         "run `varve run`, then archive it to another place")
                  .at(lake.url(object.key)));
}

}  // namespace

Result<Archived> archive(const table::Workspace& workspace, const config::Table& settings,
                         std::span<const lake::File> raw, const Archiving& job) {
  store::ObjectStore& lake = *workspace.lake;
  std::vector<lake::File> files(raw.begin(), raw.end());
  std::erase_if(files, [&](const lake::File& file) { return file.name.day >= job.before; });
  TRY(replica::check_destination(workspace, settings, job.to));
  if (files.empty()) return Archived();

  table::Table table = TRY(job.plan ? table::Table::find(workspace.history, settings)
                                    : open_for_writing(workspace, settings));
  const std::set<Day> kept =
      TRY(unsettled_days(lake, files, TRY(table::read_ledger(table)), settings));
  std::erase_if(files, [&](const lake::File& file) {
    return kept.contains(file.name.day) || table.snapshot().version < 0;
  });
  // Low versions leave first, so that none is ever the highest in the lake.
  std::ranges::stable_sort(files, {}, [](const lake::File& file) { return file.name.version; });
  Archived result{.kept = {kept.begin(), kept.end()}};
  for (const lake::File& file : files) result.files.push_back(file.object);
  if (job.plan || files.empty()) return result;

  TRY(table::record_place(table, table::kArchivedTo, job.to.location));
  std::vector<table::LedgerEntry> entries(files.size());
  const auto copy = [&](size_t i) -> Status {
    const store::ObjectInfo& object = files[i].object;
    std::string checksum = TRY(copy_and_check(lake, job.to, object.key));
    entries[i] = {.kind = table::LedgerEntry::Archive,
                  .valid_time = start_of(files[i].name.day),
                  .file = object.key,
                  .size = object.size,
                  .stamp = object.stamp,
                  .checksum = std::move(checksum),
                  .detail = table::place_to_json(job.to.location)};
    return {};
  };
  TRY(parallel_io(files.size(), copy, table::copies_at_once(lake, *job.to.store)));
  TRY(record(table, entries, workspace.clock));
  for (const store::ObjectInfo& object : result.files) TRY(remove_if_unchanged(lake, object));
  return result;
}

}  // namespace varve::maintain
