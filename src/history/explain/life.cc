#include "history/explain/life.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/json.h"
#include "history/explain/calendar.h"
#include "history/explain/origins.h"
#include "history/upkeep/amendments.h"
#include "history/upkeep/erased.h"

namespace varve::history {
namespace {

using Change = Life::Change;

// A change of one timeline, as the versions on its two sides.
struct Edge {
  Instant time;
  const StoredRow* before;
  const StoredRow* after;

  // A belief that is only cut short, or written again, leaves its edges as they were.
  [[nodiscard]] auto identity() const {
    return std::tuple(time, (after != nullptr ? after : before)->key, after != nullptr,
                      after != nullptr ? after->values : "",
                      after != nullptr && before != nullptr ? before->values : "");
  }
};

// `rows` are in order of key and valid time.
std::vector<Edge> edges_at(std::span<const StoredRow> rows, Instant system_time) {
  std::vector<Edge> edges;
  const StoredRow* last = nullptr;
  const auto end_last = [&] {
    if (last != nullptr && last->valid_to != kForever) edges.push_back({last->valid_to, last, {}});
  };
  for (const StoredRow& row : rows) {
    if (row.system_from > system_time || row.system_to <= system_time) continue;
    const bool follows =
        last != nullptr && last->key == row.key && last->valid_to == row.valid_from;
    if (!follows) end_last();
    edges.push_back({row.valid_from, follows ? last : nullptr, &row});
    last = &row;
  }
  end_last();
  return edges;
}

class Biographer {
 public:
  Biographer(const config::Table& settings, const Table& table, Entity entity)
      : settings_(settings),
        table_(table),
        lives_(table.shapes(), settings),
        entity_(std::move(entity)) {}

  Status tell(store::ObjectStore& lake, Life& life) {
    hashes_ = entity_.key_hashes(table_.shapes());
    ledger_ = TRY(read_ledger(table_));
    beliefs_ = TRY(rows_in({Content::Open, Content::Ended, Content::Past}));
    if (std::ranges::any_of(beliefs_, [](auto& row) { return row.valid_to != kForever; })) {
      events_ = TRY(rows_in({Content::Events}));
    }
    for (const StoredRow& row : beliefs_) {
      life.beliefs.push_back({row.valid_from, row.valid_to, row.system_from, row.system_to,
                              values_of(&row, row.system_from), std::string(row.file), row.record});
    }
    std::ranges::stable_sort(life.beliefs, {}, &Life::Belief::system_from);
    life.changes = changes();
    add_origins(lake, ledger_, life);
    return add_ledger(life);
  }

 private:
  // In order of key and valid time.
  Result<std::vector<StoredRow>> rows_in(std::initializer_list<Content> contents) {
    std::vector<StoredRow> found;
    Scan scan{.files = table_.files(contents), .whole_rows = true};
    if (scan.files.empty()) return found;
    if (!hashes_.empty()) {
      scan.keep = [&](const StoredRow& row) { return std::ranges::contains(hashes_, row.key); };
    }
    scan.take = [&](std::span<const StoredRow> rows) {
      for (StoredRow row : rows) {
        if (hashes_.empty() && !entity_.owns(row.values)) continue;
        row.file = texts_.emplace_back(row.file);
        row.values = texts_.emplace_back(row.values);
        found.push_back(row);
      }
      return Status();
    };
    TRY(scan_folded(table_, scan));
    std::ranges::sort(found, {}, [](auto& row) { return std::tie(row.key, row.valid_from); });
    return found;
  }

  [[nodiscard]] std::vector<Change> changes() const {
    std::set<Instant> system_times;
    for (const StoredRow& row : beliefs_) system_times.insert({row.system_from, row.system_to});
    system_times.erase(kForever);

    std::vector<Change> all;
    std::map<decltype(Edge().identity()), size_t> believed;
    for (const Instant now : system_times) {
      auto earlier = std::exchange(believed, {});
      for (const Edge& edge : edges_at(beliefs_, now)) {
        if (believed.insert(earlier.extract(edge.identity())).inserted) continue;
        believed[edge.identity()] = all.size();
        all.push_back(change_of(edge, now));
      }
      for (const auto& [identity, position] : earlier) all[position].system_to = now;
    }
    std::ranges::sort(all, {}, [](const Change& change) {
      return std::tie(change.valid_time, change.system_from, change.file, change.record);
    });
    return all;
  }

  [[nodiscard]] Change change_of(const Edge& edge, Instant system_time) const {
    Change change{.op = edge.after == nullptr    ? Change::Delete
                        : edge.before == nullptr ? Change::Insert
                                                 : Change::Update,
                  .valid_time = edge.time,
                  .system_from = system_time,
                  .owner = settings_.owner};
    const Life::Values before = values_of(edge.before, system_time);
    const Life::Values after = values_of(edge.after, system_time);
    for (size_t i = 0; i < after.size(); ++i) {
      const auto& [column, value] = after[i];
      if (before[i].second != value) change.cells.push_back({column, before[i].second, value});
      if (settings_.owner_column.empty() || column != owner_column_) continue;
      change.owner = (edge.after != nullptr ? value : before[i].second).value_or("");
    }
    const StoredRow* said = edge.after != nullptr ? edge.after : deleting_event(edge, system_time);
    if (said != nullptr) {
      change.file = said->file;
      change.record = said->record;
    } else if (table_.shape_at(system_time)->meaning.mode == config::Mode::Snapshot) {
      const Calendar calendar = loaded_calendar(ledger_, system_time);
      const auto delivery = std::ranges::find(calendar, edge.time, &CalendarEntry::time);
      if (delivery != calendar.end()) change.lacked_by = delivery->files;
    }
    return change;
  }

  // Null for a snapshot, and once the event has been withdrawn and compacted away. A rebuild
  // writes events anew, so one of a later load will do.
  [[nodiscard]] const StoredRow* deleting_event(const Edge& edge, Instant system_time) const {
    const StoredRow* best = nullptr;
    for (const StoredRow& event : events_) {
      if (!event.deleted || event.valid_from != edge.time || event.system_to <= system_time)
        continue;
      if (best == nullptr || event.system_from < best->system_from) best = &event;
    }
    return best;
  }

  // Under the columns' present names. All NULL for no row.
  [[nodiscard]] Life::Values values_of(const StoredRow* row, Instant system_time) const {
    Life::Values values;
    for (const TableColumn& column : table_.shape_at(system_time)->columns) {
      values.emplace_back(lives_.present_name(lives_.of(column)),
                          row != nullptr ? column.text_in(row->values) : std::nullopt);
    }
    return values;
  }

  Status add_ledger(Life& life) const {
    std::set<Instant> times;
    for (const Change& change : life.changes) times.insert({change.system_from, change.system_to});
    for (const LedgerEntry& erasure : TRY(erasures_of(table_, ledger_, settings_, life.key)))
      life.erased_at = erasure.system_time;
    for (const LedgerEntry& entry : ledger_) {
      if (entry.kind == LedgerEntry::Commit && times.contains(entry.system_time)) {
        life.commits.emplace_back(entry.system_time, TRY(CommitDetail::from_json(entry.detail)));
      } else if (entry.kind == LedgerEntry::Reset) {
        life.faults.clear();
      } else if (entry.kind == LedgerEntry::Error && std::ranges::contains(hashes_, entry.key)) {
        life.faults.push_back(error_from_json(TRY(parse_json(entry.detail)), ErrorKind::Data));
      }
    }
    return {};
  }

  const config::Table& settings_;
  const Table& table_;
  ColumnLives lives_;
  Entity entity_;
  std::string owner_column_ = lives_.present_name(settings_.owner_column);
  std::vector<Hash128> hashes_;  // None for a table with no key.
  std::vector<LedgerEntry> ledger_;
  std::vector<StoredRow> beliefs_, events_;
  std::deque<std::string> texts_;  // What those rows point into.
};

}  // namespace

std::string_view op_name(Life::Change::Op op) {
  constexpr std::string_view kNames[] = {"insert", "update", "delete"};
  return kNames[op];
}

const CommitDetail* Life::commit_at(Instant system_time) const {
  const auto found = std::ranges::find(commits, system_time, [](auto& one) { return one.first; });
  return found == commits.end() ? nullptr : &found->second;
}

Result<Life> life_of(const Workspace& workspace, const config::Table& settings, const Table& table,
                     const config::Named<std::string>& key) {
  Life life{.table = settings.name, .key = key};
  TRY(Biographer(settings, table, TRY(Entity::named(table, settings, key)))
          .tell(*workspace.lake, life));
  return life;
}

}  // namespace varve::history
