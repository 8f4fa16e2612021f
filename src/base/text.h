// Small text helpers. None depends on the host's locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace varve {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> items, std::string_view separator = ", ");

// Decimal digits with an optional minus sign, and nothing else.
std::optional<int64_t> parse_integer(std::string_view text);

// A number of bytes such as 512MB or 2GiB. Both spellings count in powers of 1024.
std::optional<uint64_t> parse_bytes(std::string_view text);

// What column names are matched by: no outer spaces, and no case in Latin, Greek and Cyrillic.
std::string fold_name(std::string_view name);

bool is_utf8(std::string_view text);

// Safe to show on a terminal: control characters and broken UTF-8 are written as escapes.
std::string printable(std::string_view text);

// Users' text inside a message: printable, cut if long, in single quotes.
std::string in_quotes(std::string_view text);

// The candidate that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

// "did you mean 'x'?" if a candidate is close, or else `otherwise`.
std::string suggest(std::string_view word, std::span<const std::string> candidates,
                    std::string_view otherwise);

std::string format_count(uint64_t count);                    // 1,234,567
std::string format_bytes(uint64_t bytes);                    // 1.2 MB
std::string counted(uint64_t count, std::string_view noun);  // 1 file, 2 files, 3 deliveries

}  // namespace varve
