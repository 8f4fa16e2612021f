#include "query/time_cells.h"

#include <fmt/format.h>

#include <atomic>
#include <bit>

#include "table/rows.h"

namespace varve::query {
namespace {

constexpr uint32_t kManyVersions = 128;

// A level's cells are 2 to this power microseconds wide. Above them is the cell 0, of all time.
constexpr int kLevels[] = {8, 14, 20, 26, 32, 38, 44, 50};

// It is NULL for an infinite time.
std::string cell_at(std::string_view instant, int level) {
  return fmt::format("((epoch_us({0}) >> {1}) * 64 + {1})", instant, level);
}

}  // namespace

// A file of open rows has each key once. The others' keys are counted in a table in which several
// share a place, which can only make a count too high.
Result<bool> has_long_lives(const table::Table& table, bool over_system_time) {
  table::Scan scan{.files = table.files({table::Content::Ended})};
  if (over_system_time) scan.files.append_range(table.files({table::Content::Past}));
  const size_t open = table.files({table::Content::Open}).size();
  const uint64_t rows = table::total_rows(scan.files);
  if (open >= kManyVersions || open + rows < kManyVersions) return open >= kManyVersions;

  std::vector<std::atomic<uint8_t>> counts(std::bit_ceil(rows));
  std::atomic<bool> found = false;
  scan.keep = [&](const table::StoredRow& row) {
    auto& count = counts[row.key.low & (counts.size() - 1)];
    if (open + count.fetch_add(1, std::memory_order_relaxed) + 1 == kManyVersions) found = true;
    return false;
  };
  scan.take = [](std::span<const table::StoredRow>) { return Status(); };
  TRY(table::scan_rows(table, scan));
  return found.load();
}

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
