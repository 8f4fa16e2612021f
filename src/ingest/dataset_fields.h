// What is particular to reading the fields of a dataset file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"

namespace varve::ingest {

using config::Section;

// Returns the file's top object. All of its sections share one fault, which names its field's path.
Result<Section> parse_dataset(std::string_view text, const std::string& file);

// Returns a value of a dataset file as compact JSON.
std::string json_of(const config::Node& value);

// Call this once the whole file has been read. It fails for a field that nothing asked for if that
// looks like a slip or names a Java or Python handler, and returns a warning for each other such
// field.
Result<std::vector<Error>> check_unread(const Section& section);

}  // namespace varve::ingest
