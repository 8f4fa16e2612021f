#include "load/commit.h"

#include <algorithm>

#include "base/text.h"
#include "config/config.h"
#include "table/identity.h"

namespace varve::load {
namespace {

table::CommitDetail describe(const PreparedLoad& load, const config::Table& settings,
                             const LoadRequest& request) {
  const auto has = [&](table::LedgerEntry::Kind kind) {
    return std::ranges::contains(load.entries, kind, &table::LedgerEntry::kind);
  };
  const Counts& counts = load.report.counts;
  return {.operation = has(table::LedgerEntry::Reset)      ? "rebuild"
                       : has(table::LedgerEntry::Withdraw) ? "withdraw"
                       : has(table::LedgerEntry::Accept)   ? "accept"
                       : load.only_alters                  ? "alter"
                                                           : "load",
          .run = request.run,
          .user = request.user.empty() ? table::current_user() : request.user,
          .reason = request.reason,
          .replayed = request.replayed,
          .inserted = counts.inserted,
          .updated = counts.updated,
          .deleted = counts.deleted,
          .options = settings.load_options(),
          .restated = {std::from_range, load.report.restated}};
}

// Returns nothing if the table's metadata stays as it is.
std::optional<delta::Metadata> new_metadata(const table::Table& table, const PreparedLoad& load) {
  std::vector<table::SchemaVersion> schemas = table.schemas();
  const bool is_new_schema = schemas.empty() ? !load.schema.columns.empty()
                                             : table::schemas_to_json({&load.schema, 1}) !=
                                                   table::schemas_to_json({&schemas.back(), 1});
  if (is_new_schema) schemas.emplace_back(load.schema).since = load.system_time;
  if (table.snapshot().version < 0)
    return table::with_schemas({.id = random_uuid(), .created = load.system_time}, schemas);
  if (!is_new_schema) return {};
  return table::with_schemas(table.snapshot().metadata, schemas);
}

void link_columns(const table::Table& table, const config::Table& settings, PreparedLoad& load) {
  table::ColumnLinker linker(settings);
  for (const table::SchemaVersion& schema : table.schemas()) linker.remember(schema);
  linker.link(load.schema);

  const table::ColumnLives lives(table.schemas(), settings);
  const auto warn = [&](const std::string& name, const table::ColumnLife& holder,
                        const char* hint) {
    load.report.warnings.push_back(
        data_error("reused-name",
                   in_quotes(name) +
                       " is now a new column, and no longer the one that was renamed to " +
                       in_quotes(lives.present_name(holder)),
                   hint)
            .at(settings.file, settings.line));
  };
  for (const table::TableColumn& column : load.schema.columns) {
    const table::ColumnLife* holder = lives.renamed_from(column.name);
    if (holder == nullptr || holder->last.identity == column.identity) continue;
    if (lives.find(column.name) != holder) continue;  // An earlier load has said so.
    warn(column.name, *holder, "see that the grants name each of the two as you mean them");
  }
  for (const std::string& name : load.schema.semantics.exclude) {
    const table::ColumnLife* holder = lives.renamed_from(name);
    if (holder != nullptr && lives.find(name) == holder &&
        !std::ranges::contains(table.schemas().back().semantics.exclude, name))
      warn(name, *holder, "to leave the renamed column out, exclude it by its present name");
  }
}

}  // namespace

table::Refusal refusal_of(const Delivery& delivery, Error error) {
  table::Refusal refusal{.delivery = delivery.time, .error = std::move(error)};
  for (const Part& part : delivery.parts) refusal.files.push_back(part.file);
  return refusal;
}

Status commit_load(table::Table& table, const config::Table& settings, const LoadRequest& request,
                   PreparedLoad& load) {
  if (load.entries.empty() && !load.only_alters) return {};
  link_columns(table, settings, load);
  if (request.plan) return {};
  const table::CommitDetail detail = describe(load, settings, request);
  load.files.push_back(
      TRY(table::write_ledger_of_load(table, detail, load.entries, load.system_time)));

  Status committed = table.commit(
      {.operation = detail.operation,
       .time = load.system_time,
       .metadata = new_metadata(table, load),
       .added = load.files,
       .counters = {{table::kLastLoad, load.system_time}, {table::kNextId, load.next_id}}},
      load.started);
  if (committed) load.report.system_time = load.system_time;
  // The winner may have been an erasure, whose entity these files can hold.
  if (!committed && committed.error().kind == ErrorKind::Conflict) TRY(discard_load(table, load));
  return committed;
}

Status discard_load(const table::Table& table, const PreparedLoad& load) {
  for (const delta::DataFile& file : load.files) TRY(table.store().remove(table.key(file.path)));
  return {};
}

}  // namespace varve::load
