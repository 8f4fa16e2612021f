// Reading a value from text, by the rules of its type in PostgreSQL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pg/types.h"

namespace varve::pg {

// Reads on, true, yes or 1, their opposites, and the starts of those words.
std::optional<bool> read_truth(std::string_view text);

// Returns text that DuckDB casts to the same value. The type is not an array. A timestamptz that
// names no zone is in `zone`.
Result<std::string> read_value(int64_t type, std::string_view text, std::string_view zone);

}  // namespace varve::pg
