#include "explain/life.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/json.h"
#include "explain/calendar.h"
#include "explain/origins.h"
#include "table/amendments.h"
#include "table/erased.h"

namespace varve::explain {
namespace {

using Change = Life::Change;

// A change of one timeline, as the versions on its two sides.
struct Edge {
  Instant time;
  const table::StoredRow* before;
  const table::StoredRow* after;

  // A belief that is only cut short, or written again, leaves its edges as they were.
  [[nodiscard]] auto identity() const {
    return std::tuple(time, (after != nullptr ? after : before)->key, after != nullptr,
                      after != nullptr ? after->values : "",
                      after != nullptr && before != nullptr ? before->values : "");
  }
};

// `rows` are in order of key and valid time.
std::vector<Edge> edges_at(std::span<const table::StoredRow> rows, Instant system_time) {
  std::vector<Edge> edges;
  const table::StoredRow* last = nullptr;
  const auto end_last = [&] {
    if (last != nullptr && last->valid_to != kForever) edges.push_back({last->valid_to, last, {}});
  };
  for (const table::StoredRow& row : rows) {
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
  Biographer(const config::Table& settings, const table::Table& table, table::Entity entity)
      : settings_(settings),
        table_(table),
        lives_(table.schemas(), settings),
        entity_(std::move(entity)) {}

  Status tell(store::ObjectStore& lake, Life& life) {
    hashes_ = entity_.key_hashes(table_.schemas());
    ledger_ = TRY(table::read_ledger(table_));
    beliefs_ = TRY(rows_in({table::Content::Open, table::Content::Ended, table::Content::Past}));
    if (std::ranges::any_of(beliefs_, [](auto& row) { return row.valid_to != kForever; })) {
      events_ = TRY(rows_in({table::Content::Events}));
    }
    for (const table::StoredRow& row : beliefs_) {
      life.beliefs.push_back({row.valid_from, row.valid_to, row.system_from, row.system_to,
                              values_of(&row, row.system_from), std::string(row.file), row.record});
    }
    std::ranges::stable_sort(life.beliefs, {}, &Life::Belief::system_from);
    life.changes = changes();
    add_origins(lake, ledger_, life);
    return add_ledger(life);
  }

 private:
  // Returns the rows in order of key and valid time.
  Result<std::vector<table::StoredRow>> rows_in(std::initializer_list<table::Content> contents) {
    std::vector<table::StoredRow> found;
    table::Scan scan{.files = table_.files(contents), .whole_rows = true};
    if (scan.files.empty()) return found;
    if (!hashes_.empty()) {
      scan.keep = [&](const table::StoredRow& row) {
        // A truncate has no key, and is in the life of every entity.
        return row.key == Hash128{} || std::ranges::contains(hashes_, row.key);
      };
    }
    scan.take = [&](std::span<const table::StoredRow> rows) {
      for (table::StoredRow row : rows) {
        if (hashes_.empty() && !entity_.owns(row.values)) continue;
        row.file = texts_.emplace_back(row.file);
        row.values = texts_.emplace_back(row.values);
        found.push_back(row);
      }
      return Status();
    };
    TRY(table::scan_folded(table_, scan));
    std::ranges::sort(found, {}, [](auto& row) { return std::tie(row.key, row.valid_from); });
    return found;
  }

  [[nodiscard]] std::vector<Change> changes() const {
    std::set<Instant> system_times;
    for (const table::StoredRow& row : beliefs_)
      system_times.insert({row.system_from, row.system_to});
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
    const table::StoredRow* said =
        edge.after != nullptr ? edge.after : deleting_event(edge, system_time);
    if (said != nullptr) {
      change.file = said->file;
      change.record = said->record;
    } else if (table_.schema_at(system_time)->semantics.mode == config::Mode::Snapshot) {
      const Calendar calendar = loaded_calendar(ledger_, system_time);
      const auto delivery = std::ranges::find(calendar, edge.time, &CalendarEntry::time);
      if (delivery != calendar.end()) change.lacked_by = delivery->files;
    }
    return change;
  }

  // Returns the event behind a deletion. It returns null for a snapshot, and once the event has
  // been withdrawn and compacted away. A rebuild writes events anew, so one of a later load will
  // do.
  [[nodiscard]] const table::StoredRow* deleting_event(const Edge& edge,
                                                       Instant system_time) const {
    const table::StoredRow* best = nullptr;
    for (const table::StoredRow& event : events_) {
      if (!event.deleted || event.valid_from != edge.time || event.system_to <= system_time)
        continue;
      if (best == nullptr || event.system_from < best->system_from ||
          (event.system_from == best->system_from && best->key == Hash128{}))
        best = &event;
    }
    return best;
  }

  // Returns a row's values under the columns' present names. They are all NULL if `row` is null.
  [[nodiscard]] Life::Values values_of(const table::StoredRow* row, Instant system_time) const {
    Life::Values values;
    for (const table::TableColumn& column : table_.schema_at(system_time)->shown_columns()) {
      values.emplace_back(lives_.present_name(lives_.of(column)),
                          row != nullptr ? column.text_in(row->values) : std::nullopt);
    }
    return values;
  }

  Status add_ledger(Life& life) const {
    std::set<Instant> times;
    for (const Change& change : life.changes) times.insert({change.system_from, change.system_to});
    for (const table::LedgerEntry& erasure :
         TRY(table::erasures_of(table_, ledger_, settings_, life.key)))
      life.erased_at = erasure.system_time;
    for (const table::LedgerEntry& entry : ledger_) {
      if (entry.kind == table::LedgerEntry::Commit && times.contains(entry.system_time)) {
        life.commits.emplace_back(entry.system_time,
                                  TRY(table::CommitDetail::from_json(entry.detail)));
      } else if (entry.kind == table::LedgerEntry::Reset) {
        life.faults.clear();
      } else if (entry.kind == table::LedgerEntry::Error &&
                 std::ranges::contains(hashes_, entry.key)) {
        life.faults.push_back(error_from_json(TRY(parse_json(entry.detail)), ErrorKind::Data));
      }
    }
    return {};
  }

  const config::Table& settings_;
  const table::Table& table_;
  table::ColumnLives lives_;
  table::Entity entity_;
  std::string owner_column_ = lives_.present_name(settings_.owner_column);
  std::vector<Hash128> hashes_;  // A table with no key has none.
  std::vector<table::LedgerEntry> ledger_;
  std::vector<table::StoredRow> beliefs_, events_;
  std::deque<std::string> texts_;  // Those rows point into this.
};

}  // namespace

std::string_view op_name(Life::Change::Op op) {
  constexpr std::string_view kNames[] = {"insert", "update", "delete"};
  return kNames[op];
}

const table::CommitDetail* Life::commit_at(Instant system_time) const {
  const auto found = std::ranges::find(commits, system_time, [](auto& one) { return one.first; });
  return found == commits.end() ? nullptr : &found->second;
}

Result<Life> life_of(const table::Workspace& workspace, const config::Table& settings,
                     const table::Table& table, const config::Named<std::string>& key) {
  Life life{.table = settings.name, .key = key};
  TRY(Biographer(settings, table, TRY(table::Entity::named(table, settings, key)))
          .tell(*workspace.lake, life));
  return life;
}

}  // namespace varve::explain
