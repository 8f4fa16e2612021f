#include "maintain/takeover.h"

#include <algorithm>

#include "maintain/clean.h"
#include "maintain/erase.h"
#include "maintain/rewrite.h"
#include "replica/mirror.h"
#include "replica/residency.h"
#include "table/erased.h"

namespace varve::maintain {
namespace {

Status seal(table::Table& table) {
  return table::retry_on_conflict(table, [&]() -> Status {
    if (table.is_moving()) return {};
    delta::Metadata metadata = table::with_schemas(table.snapshot().metadata, table.schemas());
    metadata.configuration[table::kMovedFrom] = table.folder().text();
    return table.commit({.operation = table::kRenameOperation,
                         .time = system_now(),
                         .metadata = std::move(metadata),
                         .changes_data = false},
                        kForever);
  });
}

// If another process finished the move first and has since erased an entity, this one may have
// copied a file that holds it after that was deleted.
Status remove_late_copies(const table::Table& old, const table::Table& own) {
  std::vector<store::ObjectInfo> late;
  for (const delta::DataFile& file : old.snapshot().files) {
    if (!std::ranges::contains(own.snapshot().files, file.path, &delta::DataFile::path))
      late.push_back({own.key(file.path)});
  }
  TRY(table::remove_objects(own.store(), late));
  return late.empty() ? Status() : own.store().purge(own.key(""));
}

// Tells whether a folder holds nothing but an earlier state of `table`, or a part of one.
Result<bool> holds_remains_of(const table::Table& table, const std::string& folder) {
  if (TRY(table.store().list(folder, "")).empty()) return false;
  const delta::Log log(table.store(), folder);
  const int64_t last = TRY(log.last_version());
  if (last < 0) return true;
  if (last > table.snapshot().version) return false;
  // If the commit has just gone, another process is removing the folder.
  const Result<delta::Commit> commit = log.read(last);
  if (!commit && commit.error().kind != ErrorKind::Data) return fail(commit.error());
  return commit && commit->token == TRY(table.log().read(last)).token;
}

Status remove_remains(const table::Table& table, const config::Table& settings) {
  if (table.snapshot().version < 0) return {};
  for (const config::TableName& name : settings.earlier_names()) {
    if (!TRY(holds_remains_of(table, name.text() + "/"))) continue;
    // A move that was cut short may have left commits waiting outside the log.
    TRY(replica::settle_pending(table, table));
    TRY(table::remove_history(table.store(), name));
  }
  return {};
}

}  // namespace

Status take_over(const table::Workspace& workspace, const config::Table& settings,
                 table::Table& table) {
  if (settings.continues.empty()) return {};
  if (table.folder() != settings.name) {
    table::Table own = TRY(table::Table::open(workspace.history, settings.name));
    const Status moved = seal(table).and_then([&] { return replica::copy_history(table, own); });
    // Another process that does the same may have finished, and taken the old files away.
    TRY(own.refresh());
    if (own.snapshot().version < 0) return moved;
    TRY(remove_late_copies(table, own));
    table = TRY(table::Table::find(workspace.history, settings));
  }
  TRY(remove_remains(table, settings));
  for (const table::Table& separate : TRY(separate_histories(workspace, settings, table)))
    TRY(inherit_erasures(workspace, settings, separate, table));
  return {};
}

Result<std::vector<std::string>> takeover_steps(const table::Workspace& workspace,
                                                const config::Table& settings,
                                                const table::Table& table) {
  std::vector<std::string> steps;
  if (table.folder() != settings.name)
    steps.push_back("its history is taken over from " + table.folder().text());
  for (const table::Table& separate : TRY(separate_histories(workspace, settings, table))) {
    if (TRY(table::unheard_erasures(separate, settings, TRY(table::read_ledger(table)))).empty())
      continue;
    steps.push_back("what was erased from " + separate.name().text() + " is erased here too");
  }
  return steps;
}

Result<table::Table> open_for_writing(const table::Workspace& workspace,
                                      const config::Table& settings, bool plan) {
  TRY(replica::check_residency(workspace, settings));
  table::Table table = TRY(table::Table::find(workspace.history, settings));
  if (!plan) TRY(take_over(workspace, settings, table));
  return table;
}

Status remove_left_behind(const std::shared_ptr<store::ObjectStore>& history,
                          const config::Table& settings) {
  if (settings.continues.empty()) return {};
  return remove_remains(TRY(table::Table::open(history, settings.name)), settings);
}

Result<std::vector<table::Table>> separate_histories(const table::Workspace& workspace,
                                                     const config::Table& settings,
                                                     const table::Table& table) {
  std::vector<table::Table> separate;
  for (const config::TableName& name : settings.earlier_names()) {
    Result<table::Table> other = table::Table::open(workspace.history, name);
    // What is damaged must not stop the table that is in use; `varve check` names it.
    if (!other && other.error().kind == ErrorKind::Data) continue;
    if (!other) return fail(other.error());
    const delta::Snapshot& snapshot = other->snapshot();
    if (snapshot.version >= 0 && snapshot.metadata.id != table.snapshot().metadata.id)
      separate.push_back(*std::move(other));
  }
  return separate;
}

}  // namespace varve::maintain
