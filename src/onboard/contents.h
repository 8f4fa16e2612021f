// Looking inside a file that cannot be read yet, for the setting that it needs.
#pragma once

#include <string>
#include <vector>

#include "formats/format.h"

namespace varve::onboard {

// Returns a value for `format`, such as "csv" or "json.gz". It is empty if the bytes are no
// table's.
Result<std::string> format_by_bytes(formats::StoredFile file);

// These return values for `records`, with the likeliest first.
Result<std::vector<std::string>> records_in_json(formats::StoredFile file);
Result<std::vector<std::string>> records_in_xml(formats::StoredFile file);

// Returns the first lines of a text that are not blank.
Result<std::vector<std::string>> first_lines(formats::StoredFile file);

// Returns the run of signs that most lines have equally often, or an empty text if there is none.
std::string delimiter_of(std::span<const std::string> lines);

// Returns the widths of the columns that spaces set apart in every line. It is empty unless the
// lines are padded.
std::vector<size_t> widths_of(std::span<const std::string> lines);

// Returns ever wider globs for a name that may have a date in it, starting with the name itself.
std::vector<std::string> globs_for(const std::string& name);

// These tell the first and the last line of a file that is framed by such as "HDR,20240304" and
// "TRL,52".
bool is_header_record(const std::string& line);
bool is_trailer_record(const std::string& line);

}  // namespace varve::onboard
