// One spelling for each JSON value: compact, with sorted members. Numbers keep theirs.
#pragma once

#include <string>
#include <string_view>

namespace varve::formats {

// False if `text` is not one JSON value within the limit of depth; `out` then has part of it.
bool append_compact_json(std::string_view text, std::string& out);

void append_json_string(std::string_view text, std::string& out);

}  // namespace varve::formats
