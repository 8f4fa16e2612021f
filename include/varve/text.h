// How Varve shows things to people and reads what they type, for a program that wants to do the
// same. Nothing here depends on the host's locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace varve {

// Makes text safe to show on a terminal: control characters and broken UTF-8 become escapes.
std::string printable(std::string_view text);

// Makes users' text fit for a message: printable, cut if it is long, and in single quotes.
std::string in_quotes(std::string_view text);

std::string format_count(uint64_t count);                    // 1,234,567
std::string format_bytes(uint64_t bytes);                    // 1.2 MB
std::string counted(uint64_t count, std::string_view noun);  // 1 file, 2 files, 3 deliveries

// Reads decimal digits with an optional minus sign, and nothing else.
std::optional<int64_t> parse_integer(std::string_view text);

// Reads a number of bytes such as 512MB or 2GiB. Both spellings count in powers of 1024.
std::optional<uint64_t> parse_bytes(std::string_view text);

// Returns the candidate that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace varve
#pragma GCC visibility pop
