// One spelling for each JSON value: compact, with sorted members. Numbers keep theirs.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace varve::formats {

// Appends `text` in its compact spelling. It returns false if `text` is not one JSON value within
// the depth limit, and `out` may then hold part of it.
bool append_compact_json(std::string_view text, std::string& out);

}  // namespace varve::formats
