// Percent-encoding, as in RFC 3986.
#pragma once

#include <string>
#include <string_view>

namespace varve {

// Escapes every byte but letters, digits, `-._~` and those in `keep`.
std::string uri_encode(std::string_view text, std::string_view keep = "");

// A `%` that starts no escape stays as it is, and so does `+`.
std::string uri_decode(std::string_view text);

}  // namespace varve
