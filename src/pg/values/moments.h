// Dates, times and zones, as PostgreSQL reads and writes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/zone.h"
#include "pg/types.h"

namespace varve::pg {

inline constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                               "May",       "June",     "July",     "August",
                                               "September", "October",  "November", "December"};

struct Zone {
  std::string name;  // DuckDB knows it by this.
  TimeZone rules;

  // Takes a name in any case, an abbreviation such as EST, or whole hours west as in UTC+3.
  static Result<Zone> find(std::string_view text);
};

// Returns a date, time, timestamp or timestamptz as DuckDB reads it. A timestamptz that names no
// zone is in `zone`.
Result<std::string> read_moment(Oid type, std::string_view text, std::string_view zone);

// Returns an offset from UTC as +01 or -03:30. With `whole`, it always has its minutes.
std::string offset_text(Duration offset, bool whole = false);

// Returns a local time as 2020-01-31 09:30:00.5.
std::string local_text(Instant local);

}  // namespace varve::pg
