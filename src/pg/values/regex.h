// PostgreSQL's regular expressions, run by RE2. What RE2 lacks, such as a back reference, is
// refused.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "duck/scalar_function.h"

namespace varve::pg::regex {

using duck::Texts;

Result<bool> matches(std::string_view text, std::string_view pattern, std::string_view flags);
Result<int64_t> count(std::string_view text, std::string_view pattern, std::string_view flags);
Result<Texts> split_at(std::string_view text, std::string_view pattern, std::string_view flags);
Result<std::string> replace(std::string_view text, std::string_view pattern,
                            std::string_view replacement, std::string_view flags);

// For each match, or without the flag g for the first, it returns an array's text. That has the
// groups, or the whole match if the pattern has none.
Result<Texts> groups(std::string_view text, std::string_view pattern, std::string_view flags);

// Turns a pattern of SIMILAR TO into a regular expression.
Result<std::string> from_similar(std::string_view pattern, std::string_view escape);

}  // namespace varve::pg::regex
