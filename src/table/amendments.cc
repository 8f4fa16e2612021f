#include "table/amendments.h"

#include <algorithm>
#include <bit>
#include <map>

namespace varve::table {
namespace {

// Returns where each range of ids but the last ends.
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

  return ends;
}

}  // namespace

Status Amendments::for_each_range(const Table& table,
                                  const std::function<Status(const Amendments&)>& use,
                                  size_t most_in_memory) {
  std::vector<int64_t> ends = TRY(range_ends(table, most_in_memory));
  ends.push_back(kNoBound);
  for (int64_t first = -kNoBound; const int64_t end : ends)
    TRY(use(TRY(read(table, std::exchange(first, end), end))));
  return {};
}

Result<Amendments> Amendments::read(const Table& table, int64_t first, int64_t end) {
  Amendments range(first, end);
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows)
      range.entries_.push_back({row.id, row.system_from, row.valid_to, kNone});
    return Status();
  };
  TRY(scan_rows(table, {.files = table.files({Content::Amendments}),
                        .keep = [&](const StoredRow& row) { return range.covers(row.id); },
                        .take = take}));
  range.index();
  return range;
}

void Amendments::index() {
  const auto order = [&](uint32_t i) {
    return std::tie(entries_[i].system_time, entries_[i].valid_to);
  };
  slots_.assign(std::bit_ceil(entries_.size() * 4 + 1), kNone);
  for (uint32_t i = 0; i < entries_.size(); ++i) {
    uint32_t* link = &slots_[slot_of(entries_[i].id)];
    if (*link == kNone) ++id_count_;
    while (*link != kNone && order(*link) <= order(i)) link = &entries_[*link].next;
    entries_[i].next = std::exchange(*link, i);
  }
}

// Neighbouring ids stay near each other, since scans meet them in order.
size_t Amendments::slot_of(int64_t id) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = ((id & 63) + ((id >> 6) * 0x9E3779B97F4A7C15ULL >> 20)) & mask;
  while (slots_[slot] != kNone && entries_[slots_[slot]].id != id) slot = (slot + 1) & mask;
  return slot;
}

uint32_t Amendments::first_of(const StoredRow& row) const {
  return row.system_to == kForever ? slots_[slot_of(row.id)] : kNone;
}

// Calls superseded(end, system_time) for each amendment, with the end that was believed before it.
template <class Superseded>
std::optional<Instant> Amendments::follow(const StoredRow& row,
                                          const Superseded& superseded) const {
  Instant end = row.valid_to;
  for (uint32_t i = first_of(row); i != kNone; i = entries_[i].next) {
    superseded(end, entries_[i].system_time);
    if (entries_[i].valid_to == kForever) return {};
    end = std::min(end, entries_[i].valid_to);
  }
  return end;
}

std::optional<Instant> Amendments::end_of(const StoredRow& row) const {
  return follow(row, [](Instant, Instant) {});
}

void Amendments::fold(const StoredRow& row, Buffer<StoredRow>& out) const {
  StoredRow belief = row;
  const auto add = [&](Instant end, Instant until) {
    belief.valid_to = end;
    belief.system_to = until;
    out.push_back(belief);
    belief.system_from = until;
  };
  const auto end = follow(row, [&](Instant end_before, Instant system_time) {
    if (system_time > belief.system_from) add(end_before, system_time);
  });
  if (end) add(*end, row.system_to);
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

}  // namespace varve::table
