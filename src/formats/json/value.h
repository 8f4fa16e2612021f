// Walking simdjson's values, for the few files that include it.
#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

namespace varve::formats {

// Returns simdjson's error code from the enclosing function.
#define TRY_JSON(...) \
  if (const simdjson::error_code json_error = (__VA_ARGS__)) return json_error

// Sets `text` to the spelling of a number, true, false or null.
simdjson::error_code read_json_literal(simdjson::ondemand::value& value, std::string_view& text);

// Appends a value as append_compact_json does. `depth` counts the arrays and objects around the
// value.
simdjson::error_code append_json_value(simdjson::ondemand::value& value, size_t depth,
                                       std::string& out);

}  // namespace varve::formats
