#include "history/load/commit.h"
#include "base/text.h"
#include "config/config.h"
#include "history/identity.h"

#include <algorithm>

namespace varve::history {
namespace {

CommitDetail describe(const PreparedLoad& load, const config::Table& settings,
                      const LoadRequest& request) {
  const auto has = [&](LedgerEntry::Kind kind) {
    return std::ranges::contains(load.entries, kind, &LedgerEntry::kind);
  };
  const Counts& counts = load.report.counts;
  return {.operation = has(LedgerEntry::Reset)      ? "rebuild"
                       : has(LedgerEntry::Withdraw) ? "withdraw"
                       : has(LedgerEntry::Accept)   ? "accept"
                       : load.only_alters           ? "alter"
                                                    : "load",
          .run = request.run,
          .user = request.user.empty() ? current_user() : request.user,
          .reason = request.reason,
          .replayed = request.replayed,
          .inserted = counts.inserted,
          .updated = counts.updated,
          .deleted = counts.deleted,
          .options = settings.load_options()};
}

// Nothing if the table's stays as it is.
std::optional<delta::Metadata> new_metadata(const Table& table, const PreparedLoad& load) {
  std::vector<Shape> shapes = table.shapes();
  const bool reshaped =
      shapes.empty() ? !load.shape.columns.empty()
                     : shapes_to_json({&load.shape, 1}) != shapes_to_json({&shapes.back(), 1});
  if (reshaped) shapes.emplace_back(load.shape).since = load.system_time;
  if (table.snapshot().version < 0)
    return with_shapes({.id = random_uuid(), .created = load.system_time}, shapes);
  if (!reshaped) return {};
  return with_shapes(table.snapshot().metadata, shapes);
}

void link_columns(const Table& table, const config::Table& settings, PreparedLoad& load) {
  ColumnLinker linker(settings);
  for (const Shape& shape : table.shapes()) linker.remember(shape);
  linker.link(load.shape);

  const ColumnLives lives(table.shapes(), settings);
  const auto warn = [&](const std::string& name, const ColumnLife& holder, const char* hint) {
    load.report.warnings.push_back(
        data_error("reused-name",
                   in_quotes(name) +
                       " is now a new column, and no longer the one that was renamed to " +
                       in_quotes(lives.present_name(holder)),
                   hint)
            .at(std::string(config::kFileName), settings.line));
  };
  for (const TableColumn& column : load.shape.columns) {
    const ColumnLife* holder = lives.renamed_from(column.name);
    if (holder == nullptr || holder->last.identity == column.identity) continue;
    if (lives.find(column.name) != holder) continue;  // An earlier load has said so.
    warn(column.name, *holder, "see that the grants name each of the two as you mean them");
  }
  for (const std::string& name : load.shape.meaning.exclude) {
    const ColumnLife* holder = lives.renamed_from(name);
    if (holder != nullptr && lives.find(name) == holder &&
        !std::ranges::contains(table.shapes().back().meaning.exclude, name))
      warn(name, *holder, "to leave the renamed column out, exclude it by its present name");
  }
}

}  // namespace

Refusal refusal_of(const Delivery& delivery, Error error) {
  Refusal refusal{.delivery = delivery.time, .error = std::move(error)};
  for (const Part& part : delivery.parts) refusal.files.push_back(part.file);
  return refusal;
}

Status commit_load(Table& table, const config::Table& settings, const LoadRequest& request,
                   PreparedLoad& load) {
  if (load.entries.empty() && !load.only_alters) return {};
  link_columns(table, settings, load);
  if (request.plan) return {};
  const CommitDetail detail = describe(load, settings, request);
  load.entries.insert(load.entries.begin(),
                      {.kind = LedgerEntry::Commit, .detail = detail.to_json()});
  for (LedgerEntry& entry : load.entries) entry.system_time = load.system_time;
  load.files.push_back(TRY(write_ledger(table, load.entries)));

  Status committed =
      table.commit({.operation = detail.operation,
                    .time = load.system_time,
                    .metadata = new_metadata(table, load),
                    .added = load.files,
                    .counters = {{kLastLoad, load.system_time}, {kNextId, load.next_id}}},
                   load.started);
  if (committed) load.report.system_time = load.system_time;
  // The winner may have been an erasure, whose entity these files can hold.
  if (!committed && committed.error().kind == ErrorKind::Conflict) TRY(discard_load(table, load));
  return committed;
}

Status discard_load(const Table& table, const PreparedLoad& load) {
  for (const delta::DataFile& file : load.files) TRY(table.store().remove(table.key(file.path)));
  return {};
}

}  // namespace varve::history
