#include "history/upkeep/erase.h"

#include <algorithm>
#include <set>

#include "base/json.h"
#include "history/erasure.h"
#include "history/upkeep/clean.h"
#include "history/upkeep/ingest_errors.h"
#include "history/upkeep/mirror.h"
#include "history/upkeep/residency.h"
#include "history/upkeep/rewrite.h"
#include "tasks/ledger.h"

namespace varve::history {
namespace {

// Where the entity is in a table.
class Traces {
 public:
  explicit Traces(const Entity& entity) : entity_(entity) {}

  Status find(const Table& table, Erased& counts) {
    const std::vector<Hash128> hashes = entity_.key_hashes(table.shapes());
    keys_.insert_range(hashes);
    const auto take = [&](std::span<const StoredRow> rows) {
      for (const StoredRow& row : rows) {
        if (!entity_.owns(row.values) && !std::ranges::contains(hashes, row.key)) continue;
        ids.insert(row.id);
        keys_.insert(row.key);
      }
      return Status();
    };
    // Key hashes are not enough: a rebuild may have changed the key or its types.
    TRY(scan_rows(table, {.files = table.files({Content::Open, Content::Ended, Content::Past}),
                          .whole_rows = true,
                          .take = take}));
    counts.versions = ids.size();
    TRY(scan_rows(table,
                  {.files = table.files({Content::Events}), .whole_rows = true, .take = take}));
    counts.events = ids.size() - counts.versions;
    return {};
  }

  // An error about a record whose key could not be read goes if it quotes the entity.
  [[nodiscard]] bool is_about_it(const LedgerEntry& entry) const {
    if (entry.kind != LedgerEntry::Error) return false;
    if (entry.key != Hash128{}) return keys_.contains(entry.key);
    const auto message =
        read_json(entry.detail, [](const Json& json) { return json.value("message", ""); });
    return entity_.is_mentioned_in(message.value_or(entry.detail));
  }

  IdSet ids;

 private:
  const Entity& entity_;
  std::set<Hash128> keys_;
};

Status erase_rows(const Workspace& workspace, const config::Table& settings, const Erasure& job,
                  Table& table, Erased& erased) {
  const Entity entity = TRY(Entity::named(table, settings, job.key));
  if (table.snapshot().version < 0 && !job.plan) {
    // The digest needs the table's id.
    const Instant now = workspace.clock();
    TRY(table.commit({.operation = "create",
                      .time = now,
                      .metadata = table_metadata(random_uuid(), now, {}),
                      .counters = {{kLastLoad, table.next_system_time(now)}}},
                     kForever));
  }
  erased = {.digest = erasure_digest(table.snapshot().metadata.id, entity.row())};
  Traces traces(entity);
  TRY(traces.find(table, erased));
  const LedgerEntry bar = erasure_entry(entity.columns(), erased.digest);
  for (const LedgerEntry& entry : TRY(read_ledger(table))) {
    erased.error_records += traces.is_about_it(entry) ? 1 : 0;
    if (entry.kind == bar.kind && entry.key == bar.key && entry.detail == bar.detail)
      erased.system_time = entry.system_time;
  }
  const bool nothing_left = traces.ids.size() + erased.error_records == 0;
  if (job.plan || (nothing_left && erased.system_time != 0)) return {};

  Rewrite rewrite(table, "erase");
  if (traces.ids.size() > 0) TRY(rewrite.drop_rows(traces.ids));
  if (erased.error_records > 0) {
    TRY(rewrite.drop_entries([&](const LedgerEntry& entry) { return traces.is_about_it(entry); }));
  }
  TRY(rewrite.commit_load({.run = random_uuid(), .reason = job.reason}, {bar}, workspace.clock()));
  erased.system_time = table.last_load();
  return {};
}

Status erase_from(const Replica& replica, const config::Table& settings, Table& table) {
  // A replica outside the table's regions gets no copy, but may have one from before they were set.
  if (!allows_region(settings, replica.location.region)) {
    if (TRY(replica.history->list(table.key(""), "")).empty()) return {};
    return fail(data_error("residency",
                           "this replica is outside the table's regions, and has an old copy of it",
                           "delete that copy")
                    .at(replica.history->url(table.key(""))));
  }
  Copied copied;
  TRY(mirror(table, replica.history, copied));
  return replica.history->purge(table.key(""));
}

}  // namespace

Result<Erased> erase(const Workspace& workspace, const config::Table& settings,
                     const Erasure& job) {
  TRY(check_residency(workspace, settings));
  Table table = TRY(Table::open(workspace.history, settings.name));
  Erased erased;
  TRY(despite_other_writers(table,
                            [&] { return erase_rows(workspace, settings, job, table, erased); }));
  const Entity entity = TRY(Entity::named(table, settings, job.key));
  erased.unfinished = for_each_error_folder(
      workspace, settings.name.text(), [&](auto& store, const auto& folder) -> Status {
        erased.error_records += TRY(erase_error_records(store, folder, entity, job.plan));
        return {};
      });
  if (job.plan) return erased;

  TRY(remove_caches(table));
  TRY(clean_up(table, 0));
  // Each ingested row has passed through a staged file, which a versioned bucket still has.
  for (const std::string_view root : {std::string_view(), tasks::kStagedFolder}) {
    if (Status purged = table.store().purge(std::string(root) + table.key("")); !purged)
      erased.unfinished.push_back(purged.error());
  }
  for (const Replica& replica : workspace.replicas) {
    if (Status done = erase_from(replica, settings, table)) {
      erased.replicas.push_back(replica.location.url);
    } else {
      erased.unfinished.push_back(std::move(done).error());
    }
  }
  return erased;
}

}  // namespace varve::history
