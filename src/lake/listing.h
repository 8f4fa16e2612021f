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
  std::map<std::string, std::vector<File>> tables;  // By "source/table"; each in order of key.
  std::vector<Error> strays;                        // Files that break rule 1 or 2.
};

Listing sort_listing(std::vector<store::ObjectInfo> objects);

// The whole lake, or only these sources.
Result<Listing> list_lake(store::ObjectStore& lake, std::span<const std::string> sources = {});

// For each part, the files of its highest version (rule 6): more than one is an error. In order of
// day, table and time specifier.
std::vector<std::vector<const File*>> highest_versions(std::span<const File> files);

}  // namespace varve::lake
