#include "history/upkeep/amendments.h"

#include <algorithm>
#include <bit>
#include <map>

#include "history/upkeep/rewrite.h"

namespace varve::history {
namespace {

constexpr int64_t kNoBound = std::numeric_limits<int64_t>::max();

// Where each range of ids ends.
Result<std::vector<int64_t>> range_ends(const Table& table, size_t most) {
  const std::vector<delta::DataFile> files = table.files({Content::Amendments});
  std::vector<int64_t> ends;
  if (total_rows(files) > most) {
    const auto width = static_cast<int64_t>(most / 32 + 1);
    std::map<int64_t, size_t> counts;
    const auto count = [&](std::span<const StoredRow> rows) {
      for (const StoredRow& row : rows) ++counts[row.id / width];
      return Status();
    };
    TRY(scan_rows(table, {.files = files, .take = count}));
    for (size_t held = 0; const auto& [bucket, size] : counts) {
      if (held > 0 && held + size > most) {
        ends.push_back(bucket * width);
        held = 0;
      }
      held += size;
    }
  }
  ends.push_back(kNoBound);
  return ends;
}

}  // namespace

Status Amendments::for_each_range(const Table& table,
                                  const std::function<Status(const Amendments&)>& use,
                                  size_t most_in_memory) {
  int64_t first = -kNoBound;
  for (const int64_t end : TRY(range_ends(table, most_in_memory))) {
    Amendments range(std::exchange(first, end), end);
    TRY(range.read(table));
    TRY(use(range));
  }
  return {};
}

Status Amendments::read(const Table& table) {
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) sorted_.push_back({row.id, row.system_from, row.valid_to});
    return Status();
  };
  TRY(scan_rows(table, {.files = table.files({Content::Amendments}),
                        .keep = [&](const StoredRow& row) { return covers(row.id); },
                        .take = take}));
  std::ranges::sort(sorted_);
  maybe_.resize(std::bit_ceil(16 * sorted_.size() + 1));
  for (size_t i = 0; i < sorted_.size(); ++i) {
    maybe_[sorted_[i].id & (maybe_.size() - 1)] = true;
    if (i == 0 || sorted_[i].id != sorted_[i - 1].id) ++id_count_;
  }
  return {};
}

std::span<const Amendments::Amendment> Amendments::of(const StoredRow& row) const {
  if (row.system_to != kForever || !maybe_[row.id & (maybe_.size() - 1)]) return {};
  return std::ranges::equal_range(sorted_, row.id, {}, &Amendment::id);
}

void Amendments::fold(StoredRow row, Buffer<StoredRow>& out) const {
  for (const Amendment& amendment : of(row)) {
    if (amendment.system_time > row.system_from) {
      out.push_back(row);
      out.end()[-1].system_to = row.system_from = amendment.system_time;
    }
    if (amendment.valid_to == kForever) return;
    row.valid_to = std::min(row.valid_to, amendment.valid_to);
  }
  out.push_back(row);
}

Status scan_folded(const Table& table, const Scan& scan) {
  Buffer<StoredRow> folded;
  return Amendments::for_each_range(table, [&](const Amendments& amendments) {
    Scan part = scan;
    part.keep = [&](StoredRow& row) {
      return amendments.covers(row.id) && (!scan.keep || scan.keep(row));
    };
    part.take = [&](std::span<const StoredRow> rows) {
      folded.clear();
      for (const StoredRow& row : rows) amendments.fold(row, folded);
      return scan.take(folded);
    };
    return scan_rows(table, part);
  });
}

}  // namespace varve::history
