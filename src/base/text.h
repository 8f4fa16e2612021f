// Small text helpers, beyond what varve/text.h has. None depends on the host's locale.
#pragma once

#include <vector>

#include "varve/text.h"

namespace varve {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> items, std::string_view separator = ", ");

// Lists the first few names for a message, each in quotes, and counts the rest.
std::string quoted_list(std::vector<std::string> names);

// Returns "did you mean 'x'?" if a candidate is close, or else `otherwise`.
std::string suggest(std::string_view word, std::span<const std::string> candidates,
                    std::string_view otherwise);

// The functions below depend on Unicode's tables, and are defined in unicode.cc.

// Returns a name without its outer spaces and its case. A file's column is matched by this.
std::string fold_case(std::string_view name);

// Returns what a history keys a column's name by. It is fold_case for the letters that the stored
// format folds, which are the commonest of Latin, Greek and Cyrillic. It can never fold more: a
// history may hold two columns whose names differ in the case of another letter.
std::string fold_name(std::string_view name);

bool is_utf8(std::string_view text);

// Puts U+FFFD in place of each byte that is no part of a character.
std::string mend_utf8(std::string_view text);

// Counts the cells that a terminal gives to UTF-8 text: two for East Asian characters and emoji,
// and none for combining marks.
size_t display_width(std::string_view text);

// Says which characters append_json_string() escapes when it writes text as a JSON string.
enum class JsonEscapes {
  Fewest,       // Stored json values use this spelling, so it must never change.
  ForTerminal,  // Every character that a terminal obeys is escaped.
};
void append_json_string(std::string_view text, std::string& out,
                        JsonEscapes escapes = JsonEscapes::Fewest);

}  // namespace varve
