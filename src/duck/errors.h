// The kinds of a query's faults, as Error::sqlstate has them.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace varve::sqlstate {

inline constexpr std::string_view kNotSupported = "0A000", kOutOfRange = "22003",
                                  kBadMoment = "22007", kDivisionByZero = "22012",
                                  kBadRegex = "2201B", kBadArgument = "22023", kBadText = "22P02",
                                  kUnbound = "42000", kNotAllowed = "42501", kSyntax = "42601",
                                  kAmbiguous = "42702", kUnknownColumn = "42703",
                                  kUnknownObject = "42704", kGrouping = "42803",
                                  kWrongType = "42804", kUnknownFunction = "42883",
                                  kUnknownTable = "42P01", kTooComplex = "54001",
                                  kInternal = "XX000";

}  // namespace varve::sqlstate

namespace varve::duck {

inline constexpr const char* kMendTheQuery = "mend the query";

// Makes the usage error bad-query.
Error query_error(std::string_view state, std::string message, std::string hint = kMendTheQuery);

Error cancelled();
Error out_of_memory();

// Takes what DuckDB reports of a failure, which has its kind. The error has a line and a column if
// the report has a place in `sql`.
Error error_from_duckdb(std::string_view report, std::string_view sql = {});

// Takes the error of some SQL that ran after a line of Varve's own, and gives its place without
// that.
Error on_line_before(Error error);

// Returns a message by which a function that DuckDB calls can fail with this very error.
std::string message_for_duckdb(std::string_view state, std::string_view message);

// Tells whether a statement parsed, but its names or types do not fit.
bool is_unbound(const Error& error);

}  // namespace varve::duck
