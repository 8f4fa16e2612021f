#include "history/upkeep/traces.h"

#include <algorithm>

#include "base/json.h"
#include "history/rows.h"
#include "history/upkeep/archive.h"
#include "history/upkeep/raw_search.h"

namespace varve::history {
namespace {

std::string message_of(const LedgerEntry& error) {
  return read_json(error.detail, [](const Json& json) { return json.value("message", ""); })
      .value_or(error.detail);
}

// The numbers of the entity's records in a file as one load read it. Nothing if the file has since
// changed or gone.
Result<std::optional<std::vector<uint64_t>>> records_as_loaded(const RawSearch& search,
                                                               store::ObjectStore& lake,
                                                               std::span<const LedgerEntry> ledger,
                                                               const LedgerEntry& error) {
  const auto load = std::ranges::find_if(ledger, [&](const LedgerEntry& entry) {
    return entry.kind == LedgerEntry::Load && entry.system_time == error.system_time &&
           entry.file == error.file;
  });
  auto records = [&]() -> Result<std::optional<std::vector<uint64_t>>> {
    auto file = TRY(open_raw_file(lake, ledger, error.file));
    if (load == ledger.end() || TRY(store::checksum_of(*file)) != load->checksum)
      return std::nullopt;
    return TRY(search.records_in(std::move(file), TRY(lake::FileName::parse(error.file))));
  }();
  const bool may_pass = !records && records.error().kind == ErrorKind::Transient;
  return records || may_pass ? records : std::nullopt;
}

}  // namespace

Result<Traces> Traces::find(const Table& table, std::span<const LedgerEntry> ledger,
                            const std::function<bool(std::string_view)>& owns,
                            std::span<const Hash128> key_hashes) {
  Traces traces;
  traces.keys_.insert_range(key_hashes);
  for (const LedgerEntry& entry : ledger) {
    if (entry.kind == LedgerEntry::Error && entry.record != 0)
      traces.faulty_[entry.file][entry.record] = Owner::Unknown;
  }
  const auto note_owner = [&](const StoredRow& row, bool is_its) {
    const auto file = traces.faulty_.find(row.file);
    if (file == traces.faulty_.end()) return;
    const auto record = file->second.find(row.record);
    if (record != file->second.end() && record->second != Owner::Entity)
      record->second = is_its ? Owner::Entity : Owner::Another;
  };
  // Key hashes are not enough: a rebuild may have changed the key or its types.
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) {
      const bool is_its = owns(row.values) || std::ranges::contains(key_hashes, row.key);
      note_owner(row, is_its);
      if (!is_its) continue;
      traces.ids.insert(row.id);
      traces.keys_.insert(row.key);
    }
    return Status();
  };
  TRY(scan_rows(table, {.files = table.files({Content::Open, Content::Ended, Content::Past}),
                        .whole_rows = true,
                        .take = take}));
  traces.versions = traces.ids.size();
  TRY(scan_rows(table,
                {.files = table.files({Content::Events}), .whole_rows = true, .take = take}));
  return traces;
}

Status Traces::find_in_records(const Entity& entity, const Table& table,
                               std::span<const LedgerEntry> ledger, const config::Table& settings,
                               store::ObjectStore& lake) {
  const RawSearch search(entity, settings, table.shape_at(kForever));
  const LedgerEntry* searched = nullptr;
  std::optional<std::vector<uint64_t>> records;
  for (const LedgerEntry& entry : ledger) {
    if (entry.kind != LedgerEntry::Error || entry.record == 0 || entry.key != Hash128{}) continue;
    Owner& owner = faulty_[entry.file][entry.record];
    if (entity.is_mentioned_in(message_of(entry))) owner = Owner::Entity;
    const Shape* shape = table.shape_at(entry.system_time);
    if (owner != Owner::Unknown || (shape != nullptr && !shape->meaning.key.empty())) continue;

    if (searched == nullptr || searched->file != entry.file ||
        searched->system_time != entry.system_time) {
      records = TRY(records_as_loaded(search, lake, ledger, entry));
      searched = &entry;
    }
    if (!records || std::ranges::binary_search(*records, entry.record)) owner = Owner::Entity;
  }
  return {};
}

bool Traces::is_about_it(const LedgerEntry& entry) const {
  if (entry.kind != LedgerEntry::Error || entry.record == 0) return false;
  return (entry.key != Hash128{} && keys_.contains(entry.key)) ||
         faulty_.at(entry.file).at(entry.record) == Owner::Entity;
}

}  // namespace varve::history
