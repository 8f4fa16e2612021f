#include "maintain/erase.h"

#include <algorithm>

#include "maintain/clean.h"
#include "maintain/ingest_errors.h"
#include "maintain/rewrite.h"
#include "maintain/takeover.h"
#include "maintain/traces.h"
#include "replica/replicate.h"
#include "replica/residency.h"
#include "table/erased.h"
#include "table/notes.h"
#include "tasks/ledger.h"

namespace varve::maintain {
namespace {

// An erasure's digest needs the table's id, so the table must exist.
Status create_if_missing(table::Table& table, Instant now) {
  if (table.snapshot().version >= 0) return {};
  return table.commit({.operation = "create",
                       .time = now,
                       .metadata = table::with_schemas({.id = random_uuid(), .created = now}, {}),
                       .counters = {{table::kLastLoad, table.next_system_time(now)}}},
                      kForever);
}

uint64_t count_errors(const Traces& traces, std::span<const table::LedgerEntry> ledger) {
  return std::ranges::count_if(ledger, [&](const auto& entry) {
    return entry.kind == table::LedgerEntry::Error && traces.is_about_it(entry);
  });
}

Status commit_without(table::Table& table, const Traces& traces,
                      std::span<const table::LedgerEntry> ledger,
                      std::vector<table::LedgerEntry> bars, const std::string& reason,
                      Instant now) {
  Rewrite rewrite(table, "erase");
  if (traces.ids.size() > 0) TRY(rewrite.drop_rows(traces.ids));
  const auto is_about_it = [&](const table::LedgerEntry& entry) {
    return traces.is_about_it(entry);
  };
  if (std::ranges::any_of(ledger, is_about_it)) TRY(rewrite.drop_entries(is_about_it));
  return rewrite.commit_load({.run = random_uuid(), .reason = reason}, std::move(bars), now);
}

Result<Erased> erase_rows(const table::Workspace& workspace, const config::Table& settings,
                          const Erasure& job, table::Table& table) {
  const table::Entity entity = TRY(table::Entity::named(table, settings, job.key));
  if (!job.plan) TRY(create_if_missing(table, workspace.clock()));
  const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table));
  Traces traces = TRY(Traces::find(table, ledger, std::bind_front(&table::Entity::owns, &entity),
                                   entity.key_hashes(table.schemas())));
  TRY(traces.find_in_records(entity, table, ledger, settings, *workspace.lake));

  const table::Erasures own{entity.columns(), table.snapshot().metadata.id};
  Erased erased{.versions = traces.versions,
                .events = traces.ids.size() - traces.versions,
                .error_records = count_errors(traces, ledger),
                .digest = own.digest_of(entity.row())};
  for (const table::LedgerEntry& bar : TRY(table::erasures_of(table, ledger, settings, job.key))) {
    if (bar.key == erased.digest) erased.system_time = bar.system_time;
  }
  const bool nothing_left = traces.ids.size() + erased.error_records == 0;
  if (job.plan || (nothing_left && erased.system_time != 0)) return erased;

  TRY(commit_without(table, traces, ledger, {own.entry(table::LedgerEntry::Erase, erased.digest)},
                     job.reason, workspace.clock()));
  erased.system_time = table.last_load();
  return erased;
}

// A refusal can quote any record of its delivery, so only its code and place are kept.
Status remove_unnamed_bytes(table::Table& table) {
  table::Notes notes = TRY(table::read_notes(table));
  for (table::Refusal& refusal : notes.refusals) {
    refusal.error.message =
        "the delivery was refused before an erasure, which took the details away";
    refusal.error.hint = "`varve run` gives them again";
    refusal.further.clear();
  }
  TRY(table::remove_caches(table, notes));
  return clean_up(table, 0).transform([](const auto&) {});
}

Status erase_from(const table::Workspace& workspace, const table::Replica& replica,
                  const config::Table& settings, table::Table& table) {
  if (replica::allows_region(settings, replica.location.region)) {
    replica::Copied copied;
    // A replica must not have a load of records that its task ledgers would land again.
    replica::Ledgers ledgers(*workspace.history);
    TRY(replica::mirror(table, replica.history, copied, [&]() -> Status {
      TRY(replica::replicate_ingested(workspace, settings, ledgers, replica, copied));
      return {};
    }));
    TRY(replica.history->purge(table.key("")));
    return table.name() == settings.name ? remove_left_behind(replica.history, settings) : Status();
  }
  // A replica outside the table's regions gets no copy, but may have one from before they were set.
  std::vector<config::TableName> names = settings.earlier_names();
  names.push_back(settings.name);
  for (const config::TableName& name : names) {
    if (TRY(replica.history->list(name.text() + "/", "")).empty()) continue;
    return fail(data_error("residency",
                           "this replica is outside the table's regions, and has an old copy of it",
                           "delete that copy")
                    .at(replica.history->url(name.text() + "/")));
  }
  return {};
}

// Erases the entity from one history, and adds to `erased`. The digest and the time are those of
// the last history given.
Status erase_in(const table::Workspace& workspace, const config::Table& settings,
                const Erasure& job, table::Table& table, Erased& erased) {
  Erased here;
  TRY(table::retry_on_conflict(table, [&]() -> Status {
    here = TRY(erase_rows(workspace, settings, job, table));
    return {};
  }));
  erased.versions += here.versions;
  erased.events += here.events;
  erased.error_records += here.error_records;
  erased.digest = here.digest;
  erased.system_time = here.system_time;
  if (job.plan) return {};

  TRY(remove_unnamed_bytes(table));
  if (Status purged = table.store().purge(table.key("")); !purged)
    erased.unfinished.push_back(purged.error());
  for (const table::Replica& replica : workspace.replicas) {
    Status done = erase_from(workspace, replica, settings, table);
    if (done) continue;
    erased.unfinished.push_back(std::move(done).error());
    std::erase(erased.replicas, replica.location.url);
  }
  return {};
}

void erase_from_ingest(const table::Workspace& workspace, const config::TableName& name,
                       const table::Entity& entity, bool plan, Erased& erased) {
  erased.unfinished.append_range(
      for_each_error_folder(workspace, name.text(), [&](auto& store, const auto& folder) -> Status {
        erased.error_records += TRY(erase_error_records(store, folder, entity, plan));
        return {};
      }));
  if (plan) return;
  // Each ingested row has passed through a staged file, which a versioned bucket still has.
  const Status purged =
      workspace.history->purge(std::string(tasks::kStagedFolder) + name.text() + "/");
  if (!purged) erased.unfinished.push_back(purged.error());
  for (const table::Replica& replica : workspace.replicas) {
    if (!std::ranges::contains(erased.replicas, replica.location.url)) continue;
    const auto count = erase_error_records(
        *replica.history, std::string(tasks::kErrorsFolder) + name.text() + "/", entity, false);
    if (count) continue;
    erased.unfinished.push_back(count.error());
    std::erase(erased.replicas, replica.location.url);
  }
}

}  // namespace

Result<Erased> erase(const table::Workspace& workspace, const config::Table& settings,
                     const Erasure& job) {
  table::Table table = TRY(open_for_writing(workspace, settings, job.plan));
  const table::Entity entity = TRY(table::Entity::named(table, settings, job.key));
  Erased erased;
  for (const table::Replica& replica : workspace.replicas) {
    if (!job.plan) erased.replicas.push_back(replica.location.url);
  }
  for (table::Table& separate : TRY(separate_histories(workspace, settings, table))) {
    Status done = erase_in(workspace, settings, job, separate, erased);
    if (!done)
      erased.unfinished.push_back(
          std::move(done).error().at(separate.store().url(separate.key(""))));
  }
  TRY(erase_in(workspace, settings, job, table, erased));
  erase_from_ingest(workspace, settings.name, entity, job.plan, erased);
  for (const config::TableName& name : settings.earlier_names())
    erase_from_ingest(workspace, name, entity, job.plan, erased);
  return erased;
}

Status inherit_erasures(const table::Workspace& workspace, const config::Table& settings,
                        const table::Table& separate, table::Table& table) {
  return table::retry_on_conflict(table, [&]() -> Status {
    const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table));
    const std::vector<table::Erasures> news =
        TRY(table::unheard_erasures(separate, settings, ledger));
    std::vector<table::LedgerEntry> bars;
    for (const table::Erasures& erasures : news) {
      for (const Hash128 digest : erasures.digests)
        bars.push_back(erasures.entry(table::LedgerEntry::Erase, digest));
    }
    if (bars.empty()) return {};
    const Traces traces =
        TRY(Traces::find(table, ledger, table::ErasedRows(table, settings, news), {}));
    TRY(commit_without(table, traces, ledger, std::move(bars),
                       "erased from " + separate.name().text(), workspace.clock()));
    TRY(remove_unnamed_bytes(table));
    return table.store().purge(table.key(""));
  });
}

Result<Lifted> lift(const table::Workspace& workspace, const config::Table& settings,
                    const Erasure& job) {
  table::Table table = TRY(open_for_writing(workspace, settings, job.plan));
  Lifted lifted;
  TRY(table::retry_on_conflict(table, [&]() -> Status {
    std::vector<table::LedgerEntry> bars =
        TRY(table::erasures_of(table, TRY(table::read_ledger(table)), settings, job.key));
    if (bars.empty()) {
      TRY(table::Entity::named(table, settings, job.key));
      return fail(usage_error(
          "not-erased", "no erasure holds this key back from " + settings.name.text(),
          "give the same --key as the erasure had; `varve why` shows whether one stands"));
    }
    lifted = {bars.back().key, bars.back().system_time};
    if (job.plan) return {};
    for (table::LedgerEntry& bar : bars) bar.kind = table::LedgerEntry::Lift;
    TRY(Rewrite(table, "lift")
            .commit_load({.run = random_uuid(), .reason = job.reason}, std::move(bars),
                         workspace.clock()));
    lifted.system_time = table.last_load();
    return {};
  }));
  return lifted;
}

}  // namespace varve::maintain
