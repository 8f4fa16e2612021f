// The lake's naming rule: <source>/YYYY/MM/DD/<table>.<version>[.<YYYYMMDDHHmmss>].<suffix>
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace varve::lake {

struct FileName {
  std::string source;
  Day day = 0;
  std::string table;
  uint64_t version = 0;
  std::optional<Instant> time;  // It is the time specifier, if the name has one.
  std::string suffix;           // It includes any compression, as in "csv.gz".

  // The error says which rule the name breaks, and how.
  static Result<FileName> parse(std::string_view key);

  // Returns the file's path relative to the lake.
  [[nodiscard]] std::string key() const;

  [[nodiscard]] std::string table_name() const { return source + "/" + table; }

  // Tells whether two names are versions of one part (rules 4 and 6).
  [[nodiscard]] bool same_part(const FileName& other) const {
    return day == other.day && time == other.time && table == other.table && source == other.source;
  }
};

// Returns "source/YYYY/MM/DD/".
std::string day_folder(std::string_view source, Day day);

// These read and write a time as YYYYMMDDHHmmss.
std::optional<Instant> parse_time_specifier(std::string_view text);
std::string format_time_specifier(Instant time);

}  // namespace varve::lake
