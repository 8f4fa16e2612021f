// A wide table's values as one list for each type. In a join, a sort or an aggregate DuckDB spends
// more than linear time on the columns, even with no rows, so they go through those packed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/type.h"

namespace varve::query {

// With more columns than this, DuckDB's cost for each one outweighs that for the rows.
inline constexpr size_t kWideTable = 200;

class ValueLists {
 public:
  // Adds a column, and returns the SQL for its value in the lists.
  std::string add(const std::string& column, Type type);

  [[nodiscard]] std::vector<std::string> names() const;

  // These two return select lists: of the lists from the columns, and of the columns from the
  // lists.
  [[nodiscard]] std::string packed_sql() const;
  [[nodiscard]] std::string unpacked_sql() const;

 private:
  std::map<std::string, std::vector<std::string>> columns_;  // The keys are the lists' names.
  std::vector<std::string> unpacked_;
};

}  // namespace varve::query
