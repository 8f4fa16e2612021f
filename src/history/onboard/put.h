// Adding a file to the lake as the next version of its part.
#pragma once

#include <string>
#include <string_view>

#include "history/workspace.h"
#include "lake/name.h"

namespace varve::history {

struct PutResult {
  lake::FileName name;
  bool added;  // False if the highest version has these bytes already.
  std::string checksum;
};

// Sets the version of `name`: above all in the lake, and above any that was loaded and has since
// left it. Writers that race each get a version of their own, whatever their suffixes.
Result<PutResult> put_file(const Workspace& workspace, store::ObjectReader& content,
                           lake::FileName name);

// "csv.gz" for "Export 1.2.CSV.gz". Empty if the name has none.
std::string suffix_of(std::string_view file_name);

}  // namespace varve::history
