#include "maintain/update.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "maintain/schedule.h"
#include "maintain/takeover.h"
#include "replica/residency.h"
#include "table/raw_files.h"

namespace varve::maintain {
namespace {

// A table with more than this in the lake keeps every core busy by itself, so it runs alone.
constexpr uint64_t kLargeTable = uint64_t{64} << 20;

load::LoadReport run_table(const table::Workspace& workspace, const config::Table& table,
                           const lake::Listing& listing, const load::LoadRequest& request,
                           std::mutex& large_tables) {
  // Most tables have one name, and then their files need no copying.
  const auto own = listing.tables.find(table.name.text());
  const bool is_plain = table.continues.empty() && own != listing.tables.end();
  const auto joined = is_plain ? std::vector<lake::File>() : table::raw_files_of(table, listing);
  const std::span<const lake::File> files = is_plain ? own->second : joined;
  uint64_t bytes = 0;
  for (const lake::File& file : files) bytes += file.object.size;
  std::unique_lock alone(large_tables, std::defer_lock);
  if (bytes > kLargeTable) alone.lock();
  return update_table(workspace, table, files, request);
}

// A move takes the files from under a load, which then finds them damaged or missing.
Result<bool> is_due_to_a_move(const Error& error, const table::Workspace& workspace,
                              const config::Table& settings) {
  if (error.kind != ErrorKind::Data && error.kind != ErrorKind::NotFound) return false;
  if (table::is_sealed(*workspace.history, settings.name)) return true;
  const Result<table::Table> now = table::Table::find(workspace.history, settings);
  return now && workspace.seen->has_vanished(settings.name, now->snapshot().version >= 0);
}

}  // namespace

load::LoadReport update_table(const table::Workspace& workspace, const config::Table& settings,
                              std::span<const lake::File> files, const load::LoadRequest& request) {
  load::LoadReport report{.table = settings.name};
  report.status = without_exceptions([&]() -> Status {
    TRY(load::check_read_options(settings));
    TRY(replica::check_residency(workspace, settings));
    Result<table::Table> found = table::Table::find(workspace.history, settings);
    // A history that reads as damaged has been seen too.
    if (!found && found.error().kind == ErrorKind::Data)
      workspace.seen->has_vanished(settings.name, true);
    table::Table table = TRY(std::move(found));
    // A watch or a stream would otherwise load it all anew, the erased entities too.
    if (workspace.seen->has_vanished(settings.name, table.snapshot().version >= 0))
      return fail(table::moved_away(*workspace.history, settings.name));
    const std::vector<std::string> steps = TRY(takeover_steps(workspace, settings, table));
    if (!request.plan && request.range_request.empty()) TRY(take_over(workspace, settings, table));
    TRY(load::load_table(workspace, settings, table, files, request, report));
    workspace.seen->has_vanished(settings.name, report.system_time.has_value());
    report.alterations.insert_range(report.alterations.begin(), steps);
    const Status kept = report.system_time ? upkeep_if_due(workspace, settings, table) : Status();
    if (!kept) report.warnings.push_back(kept.error());
    return {};
  });
  const auto has_moved = [&] {
    return is_due_to_a_move(report.status.error(), workspace, settings);
  };
  if (!report.status && without_exceptions(has_moved).value_or(false))
    report.status = fail(table::moved_away(*workspace.history, settings.name));
  return report;
}

std::vector<std::string> unlisted_tables(const config::Config& config,
                                         const lake::Listing& listing) {
  std::set<std::string> listed;
  for (const config::Table& table : config.tables) listed.insert_range(table.lake_names());
  std::vector<std::string> unlisted;
  for (const auto& [name, files] : listing.tables) {
    if (!listed.contains(name)) unlisted.push_back(name);
  }
  return unlisted;
}

load::LoadRequest UpdateRequest::load_of(const config::TableName& table,
                                         const std::string& run) const {
  load::LoadRequest own = load;
  own.run = run;
  if (decisions.contains(table)) own.decisions = decisions.at(table);
  return own;
}

bool UpdateReport::has_refusals() const {
  return std::ranges::any_of(tables,
                             [](const load::LoadReport& table) { return !table.refusals.empty(); });
}

Status UpdateReport::status() const { return gravest_status(tables); }

Result<UpdateReport> update_tables(const table::Workspace& workspace,
                                   const UpdateRequest& request) {
  return update_tables(workspace, request, TRY(table::list_for(workspace, request.tables)));
}

Result<UpdateReport> update_tables(const table::Workspace& workspace, const UpdateRequest& request,
                                   const lake::Listing& listing) {
  const auto tables = TRY(workspace.config.chosen_tables(request.tables));
  UpdateReport report{.run = request.load.run.empty() ? random_uuid() : request.load.run,
                      .strays = listing.strays,
                      .unlisted = unlisted_tables(workspace.config, listing)};
  std::mutex large_tables;
  std::vector<std::optional<load::LoadReport>> loads(tables.size());
  const auto work = [&](size_t i) {
    const load::LoadRequest load = request.load_of(tables[i]->name, report.run);
    loads[i] = run_table(workspace, *tables[i], listing, load, large_tables);
    return Status();
  };
  const Status all =
      parallel_io(tables.size(), work, std::max(core_count(), workspace.history->concurrency()));
  // After a stop, the tables that were not begun have that as their failure.
  for (size_t i = 0; i < tables.size(); ++i)
    report.tables.push_back(
        std::move(loads[i]).value_or(load::LoadReport{.table = tables[i]->name, .status = all}));
  return report;
}

}  // namespace varve::maintain
