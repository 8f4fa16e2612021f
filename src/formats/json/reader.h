// Reading JSON documents and JSON Lines.
#pragma once

#include "formats/format.h"

namespace varve::formats {

OpenedFile open_json(StoredFile file, const ReadOptions& options);
OpenedFile open_json_lines(StoredFile file, const ReadOptions& options);

// Tells whether a file that starts with `head` is read as an array of rows, even though its suffix
// says JSON Lines.
bool is_array_of_objects(std::string_view head);

// Returns the paths of a JSON file's arrays of objects, which are what `records` could be set to.
Result<std::vector<std::string>> find_json_rows(std::unique_ptr<store::ObjectReader> object,
                                                Compression compression);

}  // namespace varve::formats
