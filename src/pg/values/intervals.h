// PostgreSQL's intervals, which DuckDB holds alike but reads, writes and scales differently.
#pragma once

#include <string>
#include <string_view>

#include "duck/scalar_function.h"

namespace varve::pg {

using duck::Interval;

// Returns a unit's own name, such as "minute" for "mins", or else an empty string.
std::string_view unit_named(std::string_view word);

// A number that stands alone counts `unit`.
Result<Interval> read_interval(std::string_view text, std::string_view unit = "second");

std::string interval_text(Interval interval);

// Returns text from which DuckDB reads the very same interval.
std::string interval_for_duckdb(Interval interval);

Result<Interval> scale_interval(Interval interval, double factor, bool divides);

// Moves whole days out of the time, or whole months out of the days, or both.
Interval justify(Interval interval, bool hours, bool days);

// Returns the last of the times `origin` plus whole strides that is not after `time`.
Result<int64_t> bin(Interval stride, int64_t time, int64_t origin);

// Adds up intervals in any spelling that read_interval() takes, and may divide by their number.
Result<std::optional<Interval>> sum_intervals(const duck::Texts& intervals, bool as_mean);

// Returns what EXTRACT does, as a numeric.
Result<std::string> interval_part(std::string_view unit, Interval interval);

}  // namespace varve::pg
