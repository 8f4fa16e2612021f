// Reading the files in a zip as one.
#pragma once

#include <string>
#include <vector>

#include "formats/format.h"
#include "formats/zip/archive.h"

namespace varve::formats {

OpenedFile open_zip(StoredFile file, const ReadOptions& options);

// Lists a zip's files, without those that macOS and Hadoop add for themselves.
Result<std::vector<ZipArchive::Entry>> list_members(StoredFile file);

// Opens the first of the files that `member` chooses, as its suffix says that it is compressed.
Result<StoredFile> open_first_member(StoredFile file, const std::string& glob);

}  // namespace varve::formats
