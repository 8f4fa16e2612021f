#include "maintain/retain.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "maintain/clean.h"
#include "maintain/rewrite.h"
#include "table/amendments.h"

namespace varve::maintain {
namespace {

// Collects each key's last delete. It keeps no value but the sequence, which breaks ties.
class LastDeletes {
 public:
  explicit LastDeletes(const table::SchemaVersion* schema)
      : sequence_(schema != nullptr ? schema->find(schema->semantics.sequence) : nullptr) {}

  void offer(table::StoredRow event) {
    const auto [last, is_new] = by_key_.try_emplace(event.key, rows.size());
    if (!is_new && rows[last->second].valid_from > event.valid_from) return;
    Buffer<char> values;
    if (const auto sequence =
            sequence_ != nullptr ? sequence_->find_in(event.values) : std::nullopt)
      append_cell(values, sequence->id, sequence->cell);
    event.values = *texts_.emplace(values.bytes()).first;
    event.value_hash = hash64(event.values);
    event.file = *texts_.emplace(event.file).first;
    if (!is_new && rows[last->second].valid_from < event.valid_from) {
      rows[last->second] = event;
    } else {
      rows.push_back(event);
    }
  }

  std::vector<table::StoredRow> rows;

 private:
  const table::TableColumn* sequence_;
  std::unordered_map<Hash128, size_t, Hash128::Hasher> by_key_;
  std::unordered_set<std::string> texts_;
};

struct Expired {
  explicit Expired(const table::Table& table) : deletes(table.schema_at(kForever)) {}

  table::IdSet ids;
  uint64_t versions = 0;
  LastDeletes deletes;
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
// the same values.
Status find_versions(const table::Table& table, Instant horizon, Expired& expired) {
  table::IdSet all, believed_since;
  TRY(for_each_belief(table, [&](const table::StoredRow& row) {
    all.insert(row.id);
    if (row.valid_to <= horizon) expired.ids.insert(row.id);
    if (row.system_to > horizon) believed_since.insert(row.id);
  }));
  for (int64_t id = 0; id < all.bound(); ++id) {
    if (all.contains(id) && !believed_since.contains(id)) expired.ids.insert(id);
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
  const auto take = [&](std::span<const table::StoredRow> events) {
    for (const table::StoredRow& event : events) {
      const auto start = starts.find(event.key);
      if (start != starts.end() && start->second <= event.valid_from) continue;
      expired.ids.insert(event.id);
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
    TRY(rewrite.commit_load({.run = random_uuid()},
                            {{.kind = table::LedgerEntry::Horizon, .valid_time = horizon}}, now));
    return table::remove_caches(table, TRY(table::read_notes(table)));
  }));
  return versions;
}

}  // namespace varve::maintain
