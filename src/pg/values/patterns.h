// The patterns of to_char, to_date and to_timestamp, such as YYYY-MM-DD and FM999,990.00.
#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "duck/rows.h"

namespace varve::pg {

// With no zone, `time` is a local time.
Result<std::string> moment_to_char(Instant time, std::string_view pattern, std::string_view zone);

Result<std::string> interval_to_char(duck::Interval interval, std::string_view pattern);

// With no zone, it returns a local time.
Result<Instant> moment_from_char(std::string_view text, std::string_view pattern,
                                 std::string_view zone);

Result<std::string> number_to_char(std::string_view number, std::string_view pattern);
Result<std::string> float_to_char(double number, std::string_view pattern);

}  // namespace varve::pg
