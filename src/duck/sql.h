// The only way that names and values get into generated SQL.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "base/type.h"

namespace varve::duck {

std::string identifier(std::string_view name);
std::string literal(std::string_view text);
std::string timestamp(Instant time);

// Returns DuckDB's name for a declared type.
std::string type_name(Type type);

// Returns `names` made fit to be the columns of one relation. None is empty, and none equals
// another or one of `reserved`, ignoring case. A name that must change gets a number.
std::vector<std::string> distinct_names(std::span<const std::string> names,
                                        std::span<const std::string> reserved = {});

}  // namespace varve::duck
