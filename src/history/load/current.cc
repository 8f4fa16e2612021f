#include "history/load/current.h"

#include <algorithm>
#include <bit>

namespace varve::history {
namespace {

// Neighbouring ids stay near each other, since scans meet them in order.
size_t place_of(int64_t id) { return (id & 63) + ((id >> 6) * 0x9E3779B97F4A7C15ULL >> 20); }

}  // namespace

Status CurrentRows::read_amendments() {
  if (ends_) return {};
  Scan amendments{.files = table_.files({Content::Amendments})};
  size_t count = 0;
  for (const delta::DataFile& file : amendments.files) count += file.rows;
  Buffer<End> ends;
  ends.assign(std::bit_ceil(count * 4 + 1), {-1, kForever});
  amendments.take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) {
      size_t place = place_of(row.id) & (ends.size() - 1);
      while (ends[place].id != -1 && ends[place].id != row.id)
        place = (place + 1) & (ends.size() - 1);
      const Instant time = row.valid_to == kForever ? kBeginning : row.valid_to;
      ends[place] = {row.id, std::min(ends[place].time, time)};
    }
    return Status();
  };
  TRY(scan_rows(table_, amendments));
  ends_ = std::move(ends);
  return {};
}

Instant CurrentRows::end_of(const StoredRow& row) const {
  const Buffer<End>& ends = *ends_;
  size_t place = place_of(row.id) & (ends.size() - 1);
  while (ends[place].id != -1 && ends[place].id != row.id) place = (place + 1) & (ends.size() - 1);
  return std::min(row.valid_to, ends[place].time);
}

Status CurrentRows::scan(Scan scan) {
  if (scan.files.empty()) return {};
  TRY(read_amendments());
  scan.keep = [this, keep = std::move(scan.keep)](StoredRow& row) {
    if (!range_.contains(row.key)) return false;
    row.valid_to = end_of(row);
    return row.valid_to != kBeginning && (!keep || keep(row));
  };
  return scan_rows(table_, scan);
}

Result<std::vector<Amendment>> CurrentRows::withdraw(
    std::initializer_list<Content> contents, const std::function<bool(const StoredRow&)>& wanted) {
  std::vector<Amendment> amendments;
  TRY(scan({.files = table_.files(contents),
            .keep_needs = Scan::NarrowAndFile,
            .keep = wanted,
            .take = [&](std::span<const StoredRow> rows) {
              for (const StoredRow& row : rows) amendments.push_back({row.id});
              return Status();
            }}));
  return amendments;
}

}  // namespace varve::history
