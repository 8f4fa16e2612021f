// Adding a file to the lake as the next version of its part.
#pragma once

#include <string>
#include <string_view>

#include "lake/name.h"
#include "table/workspace.h"

namespace varve::onboard {

struct PutResult {
  lake::FileName name;
  bool added;  // It is false if the highest version has these bytes already.
  std::string checksum;
};

// Adds the file under `name`, with a version above all those in the lake, and above any that was
// loaded and has since left it. Writers that race each get a version of their own, whatever their
// suffixes.
Result<PutResult> put_file(const table::Workspace& workspace, store::ObjectReader& content,
                           lake::FileName name);

// Returns a file's suffix, such as "csv.gz" for "Export 1.2.CSV.gz". It is empty if the name has
// none.
std::string suffix_of(std::string_view file_name);

}  // namespace varve::onboard
