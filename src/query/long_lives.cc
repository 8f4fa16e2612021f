#include "query/long_lives.h"

#include <atomic>
#include <bit>

#include "table/rows.h"

namespace varve::query {
namespace {

constexpr uint32_t kManyVersions = 128;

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

}  // namespace varve::query
