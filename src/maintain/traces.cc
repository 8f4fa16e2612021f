#include "maintain/traces.h"

#include <algorithm>

#include "base/json.h"
#include "maintain/raw_search.h"
#include "table/raw_files.h"
#include "table/rows.h"

namespace varve::maintain {
namespace {

std::string message_of(const table::LedgerEntry& error) {
  return read_json(error.detail, [](const Json& json) { return json.value("message", ""); })
      .value_or(error.detail);
}

// Returns the numbers of the entity's records in a file as one load read it. It returns nothing if
// the file has since changed or gone.
Result<std::optional<std::vector<uint64_t>>> records_as_loaded(
    const RawSearch& search, store::ObjectStore& lake, std::span<const table::LedgerEntry> ledger,
    const table::LedgerEntry& error) {
  const auto load = std::ranges::find_if(ledger, [&](const table::LedgerEntry& entry) {
    return entry.kind == table::LedgerEntry::Load && entry.system_time == error.system_time &&
           entry.file == error.file;
  });
  auto records = [&]() -> Result<std::optional<std::vector<uint64_t>>> {
    auto file = TRY(table::open_raw_file(lake, ledger, error.file));
    if (load == ledger.end() || TRY(store::checksum_of(*file)) != load->checksum)
      return std::nullopt;
    return TRY(search.records_in(std::move(file), TRY(lake::FileName::parse(error.file))));
  }();
  const bool may_pass = !records && records.error().kind == ErrorKind::Transient;
  return records || may_pass ? records : std::nullopt;
}

}  // namespace

Result<Traces> Traces::find(const table::Table& table, std::span<const table::LedgerEntry> ledger,
                            const std::function<bool(std::string_view)>& owns,
                            std::span<const Hash128> key_hashes) {
  Traces traces;
  traces.keys_.insert_range(key_hashes);
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind == table::LedgerEntry::Error && entry.record != 0)
      traces.faulty_[entry.file][entry.record] = Owner::Unknown;
  }
  const auto note_owner = [&](const table::StoredRow& row, bool is_its) {
    const auto file = traces.faulty_.find(row.file);
    if (file == traces.faulty_.end()) return;
    const auto record = file->second.find(row.record);
    if (record != file->second.end() && record->second != Owner::Entity)
      record->second = is_its ? Owner::Entity : Owner::Another;
  };
  // Key hashes are not enough: a rebuild may have changed the key or its types.
  const auto take = [&](std::span<const table::StoredRow> rows) {
    for (const table::StoredRow& row : rows) {
      const bool is_its = owns(row.values) || std::ranges::contains(key_hashes, row.key);
      note_owner(row, is_its);
      if (!is_its) continue;
      traces.ids.insert(row.id);
      traces.keys_.insert(row.key);
    }
    return Status();
  };
  TRY(table::scan_rows(table, {.files = table.files({table::Content::Open, table::Content::Ended,
                                                     table::Content::Past}),
                               .whole_rows = true,
                               .take = take}));
  traces.versions = traces.ids.size();
  TRY(table::scan_rows(
      table, {.files = table.files({table::Content::Events}), .whole_rows = true, .take = take}));
  return traces;
}

Status Traces::find_in_records(const table::Entity& entity, const table::Table& table,
                               std::span<const table::LedgerEntry> ledger,
                               const config::Table& settings, store::ObjectStore& lake) {
  const RawSearch search(entity, settings, table.schema_at(kForever));
  const table::LedgerEntry* searched = nullptr;
  std::optional<std::vector<uint64_t>> records;
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind != table::LedgerEntry::Error || entry.record == 0 || entry.key != Hash128{})
      continue;
    Owner& owner = faulty_[entry.file][entry.record];
    if (entity.is_mentioned_in(message_of(entry))) owner = Owner::Entity;
    const table::SchemaVersion* schema = table.schema_at(entry.system_time);
    if (owner != Owner::Unknown || (schema != nullptr && !schema->semantics.key.empty())) continue;

    if (searched == nullptr || searched->file != entry.file ||
        searched->system_time != entry.system_time) {
      records = TRY(records_as_loaded(search, lake, ledger, entry));
      searched = &entry;
    }
    if (!records || std::ranges::binary_search(*records, entry.record)) owner = Owner::Entity;
  }
  return {};
}

bool Traces::is_about_it(const table::LedgerEntry& entry) const {
  if (entry.kind == table::LedgerEntry::Silent) return keys_.contains(entry.key);
  if (entry.kind != table::LedgerEntry::Error || entry.record == 0) return false;
  return (entry.key != Hash128{} && keys_.contains(entry.key)) ||
         faulty_.at(entry.file).at(entry.record) == Owner::Entity;
}

}  // namespace varve::maintain
