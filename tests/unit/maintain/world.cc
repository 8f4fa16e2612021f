#include "maintain/world.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/keep/replication.h"
#include "base/text.h"
#include "maintain/verify.h"
#include "table/ledger.h"
#include "table/raw_files.h"
#include "table/rows.h"

namespace varve::testing {

using table::Content;
using table::StoredRow;

namespace {

// The history of s/t, also while it is being renamed to s/u and afterwards.
table::Table find_table(const std::shared_ptr<FaultyStore>& history) {
  return table::Table::find(history, {.name = {"s", "u"}, .continues = {"t"}}).value();
}

}  // namespace

World::World(std::string settings) : settings_(std::move(settings)) {
  for (auto* store : {&lake, &history, &replica_lake, &replica_history}) {
    *store = std::make_shared<FaultyStore>(faults);
  }
  const std::string toml = "lake = 'lake'\nhistory = 'history'\n[tables.'s/t']\n" + settings_;
  workspace = {.config = config::parse_config({{config::kFileName, toml}}, "/memory").value(),
               .lake = lake,
               .history = history,
               .replicas = {{{"/memory/replica", "far"}, replica_lake, replica_history}}};
}

World World::fork() const {
  World copy(settings_);
  copy.workspace.config = workspace.config;
  for (const auto store :
       {&World::lake, &World::history, &World::replica_lake, &World::replica_history}) {
    (copy.*store)->objects() = (this->*store)->objects();
  }
  return copy;
}

void World::deliver(Day day, const std::string& csv, int version) {
  const std::string key = fmt::format("{}t.{}.csv", lake::day_folder("s", day), version);
  ASSERT_TRUE(lake->put(key, csv, store::WriteMode::Replace));
}

void World::rename_table() {
  workspace.config.tables.front().name.table = "u";
  workspace.config.tables.front().continues = {"t"};
}

Status World::load() {
  const auto files = TRY(table::list_raw_files(settings(), *lake));
  const load::LoadReport report = maintain::update_table(workspace, settings(), files, {});
  return report.refusals.empty() ? report.status : fail(report.refusals.front().error);
}

Status World::replicate() {
  const auto files = TRY(table::list_raw_files(settings(), *lake));
  replica::Ledgers ledgers(*workspace.history);
  TRY(api::replicate_table(workspace, settings(), files, ledgers, workspace.replicas.front()));
  return {};
}

table::Table World::table() const { return find_table(history); }

void World::recover(Fault after) {
  faults->disarm();
  if (after != Fault::PowerCut) return;
  for (const auto& store : {lake, history, replica_lake, replica_history})
    store->lose_unsynced_writes();
}

std::multiset<std::string> versions(const std::shared_ptr<FaultyStore>& history, Instant at) {
  const table::Table table = find_table(history);
  const auto each = [&](std::initializer_list<Content> contents, const auto& use) {
    const auto take = [&](std::span<const StoredRow> rows) {
      for (const StoredRow& row : rows) {
        if (row.system_from <= at && at < row.system_to) use(row);
      }
      return Status();
    };
    EXPECT_TRUE(succeeds(
        scan_rows(table, {.files = table.files(contents), .whole_rows = true, .take = take})));
  };
  std::map<int64_t, Instant> ends;
  each({Content::Amendments}, [&](const StoredRow& row) {
    Instant& end = ends.try_emplace(row.id, kForever).first->second;
    end = std::min(end, row.valid_to == kForever ? kBeginning : row.valid_to);
  });
  std::multiset<std::string> found;
  each({Content::Open, Content::Ended, Content::Past}, [&](const StoredRow& row) {
    const Instant end =
        row.system_to == kForever && ends.contains(row.id) ? ends[row.id] : row.valid_to;
    if (end == kBeginning) return;
    std::string text;
    for (Cells cell(row.values); cell.next();) text += printable(cell.bytes) + ' ';
    found.insert(fmt::format("{}[{}, {})", text, day_of(row.valid_from),
                             end == kForever ? "" : std::to_string(day_of(end))));
  });
  return found;
}

std::vector<std::multiset<std::string>> all_answers(const std::shared_ptr<FaultyStore>& history) {
  std::vector<std::multiset<std::string>> answers;
  for (const auto& entry : table::read_ledger(find_table(history)).value()) {
    if (entry.kind == table::LedgerEntry::Commit)
      answers.push_back(versions(history, entry.system_time));
  }
  return answers;
}

::testing::AssertionResult is_whole(const std::shared_ptr<FaultyStore>& history) {
  const Result<maintain::Verified> verified =
      maintain::verify({history, find_table(history).folder()});
  if (!verified || verified->damage.empty()) return succeeds(verified);
  return succeeds(Status(fail(verified->damage.front().error)));
}

bool holds_bytes(FaultyStore& store, std::string_view text) {
  return std::ranges::any_of(store.objects(),
                             [&](const auto& entry) { return entry.second.bytes->contains(text); });
}

}  // namespace varve::testing
