// Reading JSON documents and JSON Lines.
#pragma once

#include "formats/format.h"

namespace varve::formats {

OpenedFile open_json(StoredFile file, const ReadOptions& options);
OpenedFile open_json_lines(StoredFile file, const ReadOptions& options);

// Tells whether a file that starts with `head` is not read a line at a time, even though its
// suffix says JSON Lines: it is an array of rows, or has objects back to back.
bool is_one_document(std::string_view head);

// Returns the paths of a JSON file's arrays of objects, which are what `records` could be set to.
Result<std::vector<std::string>> find_json_rows(StoredFile stored);

}  // namespace varve::formats
