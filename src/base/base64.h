// Encodes bytes as base64, with padding and no line breaks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace varve {

std::string to_base64(std::string_view bytes);

// Returns nothing if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace varve
