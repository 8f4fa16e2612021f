// The few OpenSSL primitives that logging in needs. Strings hold raw bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace varve::server {

inline constexpr size_t kDigestSize = 32;

std::string random_bytes(size_t count);
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
std::string pbkdf2_sha256(std::string_view password, std::string_view salt, int iterations);

// Compares two secrets, in a time that does not depend on where they differ.
bool same_secret(std::string_view a, std::string_view b);

}  // namespace varve::server
