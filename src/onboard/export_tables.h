// Sorting a folder of dated exports into tables, by their names alone.
#pragma once

#include <string>
#include <vector>

#include "lake/listing.h"
#include "onboard/proposal.h"

namespace varve::onboard {

struct ExportTable {
  std::string name;                   // It is "source/table", and needs no quotes in SQL.
  std::vector<std::string> patterns;  // They are the `name` of its pull.
  // Each has the export as its object, and the name that a first pull would give it.
  std::vector<lake::File> files;
  std::vector<Setting> notes;
};

struct ExportTables {
  std::vector<ExportTable> tables;  // They are in order of name.
  std::vector<Error> left_out;      // Each has an export's path as its place, and says why.
};

// The source is named after `folder`, which is the last part of the folder's path.
ExportTables sort_exports(std::vector<store::ObjectInfo> files, std::string_view folder, Day today);

}  // namespace varve::onboard
