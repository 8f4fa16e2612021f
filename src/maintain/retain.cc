#include "maintain/retain.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "maintain/clean.h"
#include "maintain/rewrite.h"
#include "table/amendments.h"
#include "table/mark.h"
#include "table/sequence.h"

namespace varve::maintain {
namespace {

// Collects each key's last delete, which without `time` is the one with the highest sequence. It
// keeps no value but the sequence, which breaks ties.
class LastDeletes {
 public:
  explicit LastDeletes(const table::SchemaVersion& schema)
      : sequence_(schema), goes_by_sequence_(schema.semantics.goes_by_sequence()) {}

  void offer(table::StoredRow event) {
    const auto [last, is_new] = by_key_.try_emplace(event.key, rows.size());
    const std::strong_ordering order =
        is_new ? std::strong_ordering::equal : compare(event, rows[last->second]);
    if (std::is_lt(order)) return;
    Buffer<char> values;
    for (const Column& column : sequence_.stored()) {
      if (const auto cell = find_cell(event.values, column.id))
        append_cell(values, column.id, *cell);
    }
    event.values = *texts_.emplace(values.bytes()).first;
    event.value_hash = hash64(event.values);
    event.file = *texts_.emplace(event.file).first;
    if (std::is_gt(order)) {
      rows[last->second] = event;
    } else {
      rows.push_back(event);
    }
  }

  std::vector<table::StoredRow> rows;

 private:
  [[nodiscard]] std::strong_ordering compare(const table::StoredRow& a,
                                             const table::StoredRow& b) const {
    const int order = goes_by_sequence_ ? sequence_.compare(a.values, b.values) : 0;
    return order != 0 ? order <=> 0 : a.valid_from <=> b.valid_from;
  }

  table::Sequence sequence_;
  bool goes_by_sequence_;
  std::unordered_map<Hash128, size_t, Hash128::Hasher> by_key_;
  std::unordered_set<std::string> texts_;
};

struct Expired {
  explicit Expired(const table::Table& table)
      : deletes(table.schemas().empty() ? table::SchemaVersion() : table.schemas().back()) {}

  table::IdSet ids;
  uint64_t versions = 0;
  LastDeletes deletes;
  // These files lose events that later ones may have taken values from, or given way to.
  std::set<std::string> files;
};

Status for_each_belief(const table::Table& table,
                       const std::function<void(const table::StoredRow&)>& use) {
  const auto take = [&](std::span<const table::StoredRow> rows) {
    std::ranges::for_each(rows, use);
    return Status();
  };
  return table::scan_folded(
      table,
      {.files = table.files({table::Content::Open, table::Content::Ended, table::Content::Past}),
       .take = take});
}

// All that was ever believed of a version goes with it: the belief that it was still open holds
// the same values. A mark pins a whole commit, and so every version that was loaded by then.
Status find_versions(const table::Table& table, Instant horizon, Expired& expired) {
  const Instant pinned = table::last_pinned_load(table);
  table::IdSet all, ended, believed_since, marked;
  TRY(for_each_belief(table, [&](const table::StoredRow& row) {
    all.insert(row.id);
    if (row.valid_to <= horizon) ended.insert(row.id);
    if (row.system_from <= pinned) marked.insert(row.id);
    if (row.system_to > horizon) believed_since.insert(row.id);
  }));
  for (int64_t id = 0; id < all.bound(); ++id) {
    if (!all.contains(id) || marked.contains(id)) continue;
    if (ended.contains(id) || !believed_since.contains(id)) expired.ids.insert(id);
  }
  expired.versions = expired.ids.size();
  return {};
}

// An event stays if a version that stays starts at or before it. Of a key that was deleted by the
// horizon the last delete stays, without its values, or a late file could bring the row back.
Status find_events(const table::Table& table, Instant horizon, Expired& expired) {
  const std::vector<delta::DataFile> files = table.files({table::Content::Events});
  if (files.empty()) return {};
  std::unordered_map<Hash128, Instant, Hash128::Hasher> starts;
  TRY(for_each_belief(table, [&](const table::StoredRow& row) {
    if (row.system_to != kForever || row.valid_from > horizon || row.valid_to <= horizon) return;
    starts[row.key] = row.valid_from;
  }));
  const bool looks_back = table.schemas().back().semantics.looks_back();
  const auto take = [&](std::span<const table::StoredRow> events) {
    for (const table::StoredRow& event : events) {
      const auto start = starts.find(event.key);
      if (start != starts.end() && start->second <= event.valid_from) continue;
      expired.ids.insert(event.id);
      if (looks_back && event.system_to == kForever) expired.files.emplace(event.file);
      if (start == starts.end() && event.deleted && event.system_to == kForever)
        expired.deletes.offer(event);
    }
    return Status();
  };
  return table::scan_folded(
      table, {.files = files,
              .keep = [&](const table::StoredRow& row) { return row.valid_from <= horizon; },
              .whole_rows = true,
              .take = take});
}

}  // namespace

Result<uint64_t> count_expired(const table::Table& table, Instant horizon) {
  Expired expired(table);
  TRY(find_versions(table, horizon, expired));
  return expired.versions;
}

Result<uint64_t> drop_expired(table::Table& table, Instant horizon, Instant now) {
  uint64_t versions = 0;
  TRY(table::retry_on_conflict(table, [&]() -> Status {
    Expired expired(table);
    TRY(find_versions(table, horizon, expired));
    versions = expired.versions;
    if (versions == 0) return {};
    TRY(find_events(table, horizon, expired));
    Rewrite rewrite(table, "retain");
    TRY(rewrite.drop_rows(expired.ids));
    TRY(rewrite.add(table::Content::Events, expired.deletes.rows));
    std::vector<table::LedgerEntry> entries = {
        {.kind = table::LedgerEntry::Horizon, .valid_time = horizon}};
    for (const std::string& file : expired.files)
      entries.push_back({.kind = table::LedgerEntry::Horizon, .valid_time = horizon, .file = file});
    TRY(rewrite.commit_load({.run = random_uuid()}, std::move(entries), now));
    return table::remove_caches(table, TRY(table::read_notes(table)));
  }));
  return versions;
}

}  // namespace varve::maintain
