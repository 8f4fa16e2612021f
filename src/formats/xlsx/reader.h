// Reading one sheet of an .xlsx workbook.
#pragma once

#include <string>
#include <vector>

#include "formats/format.h"

namespace varve::formats {

OpenedFile open_xlsx(StoredFile file, const ReadOptions& options);

// Returns the names of the sheets that are not hidden and have a value.
Result<std::vector<std::string>> list_sheets(StoredFile file);

}  // namespace varve::formats
