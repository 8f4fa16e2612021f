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

// DuckDB's name for a declared type.
std::string type_name(Type type);

// `names` as the columns of one relation can have them: none empty, and none that is another, or
// one of `reserved`, but for case. Those that must change get a number.
std::vector<std::string> distinct_names(std::span<const std::string> names,
                                        std::span<const std::string> reserved = {});

}  // namespace varve::duck
