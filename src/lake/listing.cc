#include "lake/listing.h"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace varve::lake {

Listing sort_listing(std::vector<store::ObjectInfo> objects) {
  Listing listing;
  std::vector<File>* files = nullptr;  // It points to the list of the previous file's table.
  for (store::ObjectInfo& object : objects) {
    if (Result<FileName> name = FileName::parse(object.key)) {
      const FileName* last = files != nullptr ? &files->back().name : nullptr;
      if (last == nullptr || last->table != name->table || last->source != name->source)
        files = &listing.tables[name->table_name()];
      files->push_back({std::move(object), *std::move(name)});
    } else {
      listing.strays.push_back(std::move(name).error());
    }
  }
  return listing;
}

Result<Listing> list_lake(store::ObjectStore& lake, std::span<const std::string> sources) {
  if (sources.empty()) return sort_listing(TRY(lake.list("", "")));
  std::vector<store::ObjectInfo> objects;
  for (const std::string& source : sources) {
    auto listed = TRY(lake.list(source + "/", ""));
    std::ranges::move(listed, std::back_inserter(objects));
  }
  return sort_listing(std::move(objects));
}

std::vector<std::vector<const File*>> highest_versions(std::span<const File> files) {
  std::vector<const File*> sorted;
  sorted.reserve(files.size());
  for (const File& file : files) sorted.push_back(&file);
  const auto by_part = [](const File* a, const File* b) {
    return std::tie(a->name.day, a->name.table, a->name.time, b->name.version) <
           std::tie(b->name.day, b->name.table, b->name.time, a->name.version);
  };
  if (!std::ranges::is_sorted(sorted, by_part)) std::ranges::stable_sort(sorted, by_part);

  std::vector<std::vector<const File*>> parts;
  for (const File* file : sorted) {
    if (parts.empty() || !parts.back().front()->name.same_part(file->name)) {
      parts.push_back({file});
    } else if (parts.back().front()->name.version == file->name.version) {
      parts.back().push_back(file);
    }
  }
  return parts;
}

}  // namespace varve::lake
