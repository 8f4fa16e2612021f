// What a lake holds, sorted by the naming rules.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "lake/name.h"
#include "store/object_store.h"

namespace varve::lake {

struct File {
  store::ObjectInfo object;
  FileName name;
};

struct Listing {
  // It maps "source/table" to that table's files, in order of key.
  std::map<std::string, std::vector<File>> tables;
  std::vector<Error> strays;  // These are the files whose names break rule 1 or 2.
};

Listing sort_listing(std::vector<store::ObjectInfo> objects);

// Lists the given sources, or the whole lake if none is given.
Result<Listing> list_lake(store::ObjectStore& lake, std::span<const std::string> sources = {});

// Returns the files that have the highest version of each part (rule 6), in order of day, table and
// time specifier. A part with more than one such file is in error.
std::vector<std::vector<const File*>> highest_versions(std::span<const File> files);

}  // namespace varve::lake
