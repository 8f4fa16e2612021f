#include "query/time_cells.h"

#include <fmt/format.h>

namespace varve::query {
namespace {

// A level's cells are 2 to this power microseconds wide. Above them is the cell 0, of all time.
constexpr int kLevels[] = {8, 14, 20, 26, 32, 38, 44, 50};

// It is NULL for an infinite time.
std::string cell_at(std::string_view instant, int level) {
  return fmt::format("((epoch_us({0}) >> {1}) * 64 + {1})", instant, level);
}

}  // namespace

std::string cell_sql(std::string_view from, std::string_view to) {
  std::string sql = "CASE";
  for (const int level : kLevels)
    sql += fmt::format(" WHEN {0} = {1} THEN {0}", cell_at(from, level), cell_at(to, level));
  return sql + " ELSE 0 END";
}

std::string cells_sql(std::string_view instant) {
  std::string sql = "[0";
  for (const int level : kLevels) sql += ", " + cell_at(instant, level);
  return sql + "]";
}

}  // namespace varve::query
