#include "table/raw_files.h"

#include <algorithm>
#include <ranges>

#include "table/place.h"

namespace varve::table {

std::vector<lake::File> raw_files_of(const config::Table& table, const lake::Listing& listing) {
  std::vector<lake::File> files;
  for (const std::string& name : table.lake_names()) {
    const auto found = listing.tables.find(name);
    if (found != listing.tables.end()) files.append_range(found->second);
  }
  std::ranges::sort(files, {}, [](const lake::File& file) -> auto& { return file.object.key; });
  return files;
}

Result<std::vector<lake::File>> list_raw_files(const config::Table& table,
                                               store::ObjectStore& lake) {
  return raw_files_of(table, TRY(lake::list_lake(lake, {&table.name.source, 1})));
}

Result<std::string> copy_object(store::ObjectStore& from, store::ObjectStore& to,
                                const std::string& key, store::WriteMode mode,
                                std::string_view new_key) {
  const auto object = TRY(from.open(key));
  const auto copy = TRY(to.write(new_key.empty() ? key : new_key, mode));
  std::string checksum = TRY(store::copy_bytes(*object, *copy));
  TRY(copy->finish());
  return checksum;
}

size_t copies_at_once(const store::ObjectStore& from, const store::ObjectStore& to) {
  return std::clamp<size_t>(std::max(from.concurrency(), to.concurrency()), 1, 4);
}

Result<std::unique_ptr<store::ObjectReader>> open_archived_file(std::string_view place,
                                                                const std::string& key) {
  return TRY(store::open_store(TRY(place_from_json(place))))->open(key);
}

Result<std::unique_ptr<store::ObjectReader>> open_raw_file(store::ObjectStore& lake,
                                                           std::span<const LedgerEntry> ledger,
                                                           const std::string& key) {
  auto file = lake.open(key);
  if (file || file.error().kind != ErrorKind::NotFound) return file;
  for (const LedgerEntry& entry : ledger | std::views::reverse) {
    if (entry.kind == LedgerEntry::Archive && entry.file == key)
      return open_archived_file(entry.detail, key);
  }
  return file;
}

}  // namespace varve::table
