// PostgreSQL's functions of text, and the text of its arrays. All text is UTF-8.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "duck/scalar_function.h"

namespace varve::pg {

using duck::Texts;

std::string ascii_upper(std::string_view text);
std::string_view first_character(std::string_view text);

// Positions count characters from 1, and may lie before the start.
Result<std::string> substring(std::string_view text, int64_t first, int64_t count);
std::string reversed(std::string_view text);
std::string initcap(std::string_view text);

// With an empty separator, the text is one piece.
Texts split_text(std::string_view text, std::string_view separator);
Result<std::string> split_part(std::string_view text, std::string_view separator, int64_t position);

// Leaves out the items that are NULL.
std::string join_texts(const Texts& items, std::string_view separator);

// Returns a pattern of LIKE that has the usual escape, a backslash, in place of its own.
std::string like_escape(std::string_view pattern, std::string_view escape);

// Returns a number of bytes as pg_size_pretty() does.
std::string size_text(int64_t bytes);

// Returns the reserved words that start with `start`.
Texts reserved_words(std::string_view start);

// Tells whether a name must have quotes to be taken for a column's or a table's.
bool is_reserved(std::string_view word);

std::string quote_ident(std::string_view name);
std::string quote_literal(std::string_view text);
Result<std::string> format_text(std::string_view pattern, const Texts& arguments);

// These two convert an array of one dimension, such as {1,"a b",NULL}.
std::string array_text(const Texts& items);
Result<Texts> array_items(std::string_view text);

// Returns a record's text, such as (1,"a b",).
std::string record_text(const Texts& members);

}  // namespace varve::pg
