#include "history/explain/amendments.h"

#include <algorithm>

namespace varve::history {

Result<AmendmentIndex> AmendmentIndex::read(const Table& table,
                                            const std::function<bool(int64_t)>& wanted) {
  AmendmentIndex amendments;
  Scan scan{.files = table.files({Content::Amendments})};
  if (wanted) scan.keep = [&](const StoredRow& row) { return wanted(row.id); };
  scan.take = [&](std::span<const StoredRow> rows) {
    for (const auto& row : rows) amendments.all_.push_back({row.id, row.system_from, row.valid_to});
    return Status();
  };
  TRY(scan_rows(table, scan));
  std::ranges::sort(amendments.all_, {},
                    [](const One& one) { return std::pair(one.id, one.system_time); });
  return amendments;
}

std::span<const AmendmentIndex::One> AmendmentIndex::of(int64_t id) const {
  return std::ranges::equal_range(all_, id, {}, &One::id);
}

}  // namespace varve::history
