#include "history/upkeep/raw_files.h"

#include <algorithm>

namespace varve::history {

std::vector<lake::File> raw_files_of(const config::Table& table, const lake::Listing& listing) {
  std::vector<std::string> names = table.continues;
  names.push_back(table.name.table);
  std::vector<lake::File> files;
  for (const std::string& name : names) {
    const auto found = listing.tables.find(table.name.source + "/" + name);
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
                                const std::string& key, store::WriteMode mode) {
  const auto object = TRY(from.open(key));
  const auto copy = TRY(to.write(key, mode));
  std::string checksum = TRY(store::copy_bytes(*object, *copy));
  TRY(copy->finish());
  return checksum;
}

size_t copies_at_once(const store::ObjectStore& from, const store::ObjectStore& to) {
  return std::clamp<size_t>(std::max(from.concurrency(), to.concurrency()), 1, 4);
}

}  // namespace varve::history
