// PostgreSQL's functions of json and jsonb. Both are held as text, and a jsonb always in the one
// spelling that canonical() gives. All but that function take valid JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "duck/scalar_function.h"

namespace varve::pg::json {

using Text = std::optional<std::string>;
using duck::Texts;

Result<std::string> checked(std::string_view text);
Result<std::string> canonical(std::string_view text);
std::string quote(std::string_view text);
std::string pretty(std::string_view json);
std::string type_name(std::string_view json);

// Returns a string without its quotes, nothing for null, and any other value as it is.
Text as_text(std::string_view json);

// Returns a number or a truth as text. It fails for a value whose type_name() is not `type`.
Result<Text> scalar(std::string_view json, std::string_view type);

Text member(std::string_view json, std::string_view key);
Text item(std::string_view json, int64_t position);
Text at_path(std::string_view json, const Texts& path);

// These fail unless the value has the type that they need.
Result<Texts> keys(std::string_view object);
Result<Texts> values(std::string_view json, std::string_view type);

// The rest are for jsonb.
bool contains(std::string_view json, std::string_view part);
int64_t count_present(std::string_view json, const Texts& keys);
std::string concatenated(std::string_view left, std::string_view right);
Result<std::string> without_keys(std::string_view json, const Texts& keys);
Result<std::string> without_item(std::string_view json, int64_t position);
std::string without_path(std::string_view json, const Texts& path);
std::string with_path(std::string_view json, const Texts& path, std::string_view value,
                      bool creates);
std::string without_nulls(std::string_view json);

}  // namespace varve::pg::json
