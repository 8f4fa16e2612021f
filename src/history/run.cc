#include "history/run.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "history/upkeep/raw_files.h"

namespace varve::history {
namespace {

// A table with more than this in the lake keeps every core busy by itself, so it runs alone.
constexpr uint64_t kLargeTable = uint64_t{64} << 20;

std::vector<std::string> lake_names(const config::Table& table) {
  std::vector<std::string> names = {table.name.text()};
  for (const std::string& earlier : table.continues)
    names.push_back(table.name.source + "/" + earlier);
  return names;
}

LoadReport run_table(const Workspace& workspace, const config::Table& table,
                     const lake::Listing& listing, const LoadRequest& request,
                     std::mutex& large_tables) {
  // Most tables have one name, and then their files need no copying.
  const auto own = listing.tables.find(table.name.text());
  const bool is_plain = table.continues.empty() && own != listing.tables.end();
  const auto joined = is_plain ? std::vector<lake::File>() : raw_files_of(table, listing);
  const std::span<const lake::File> files = is_plain ? own->second : joined;
  uint64_t bytes = 0;
  for (const lake::File& file : files) bytes += file.object.size;
  std::unique_lock alone(large_tables, std::defer_lock);
  if (bytes > kLargeTable) alone.lock();
  return load_table(workspace, table, files, request);
}

}  // namespace

std::vector<std::string> unlisted_tables(const config::Config& config,
                                         const lake::Listing& listing) {
  std::set<std::string> listed;
  for (const config::Table& table : config.tables) listed.insert_range(lake_names(table));
  std::vector<std::string> unlisted;
  for (const auto& [name, files] : listing.tables) {
    if (!listed.contains(name)) unlisted.push_back(name);
  }
  return unlisted;
}

LoadRequest RunRequest::load_of(const config::TableName& table, const std::string& run) const {
  LoadRequest own = load;
  own.run = run;
  if (decisions.contains(table)) own.decisions = decisions.at(table);
  return own;
}

bool RunReport::has_refusals() const {
  return std::ranges::any_of(tables,
                             [](const LoadReport& table) { return !table.refusals.empty(); });
}

Status RunReport::status() const {
  Status gravest;
  for (const LoadReport& table : tables) {
    if (table.status) continue;
    if (gravest || table.status.error().exit_status() > gravest.error().exit_status())
      gravest = table.status;
  }
  return gravest;
}

Result<std::vector<const config::Table*>> chosen_tables(const config::Config& config,
                                                        std::span<const std::string> names) {
  std::set<const config::Table*> chosen;
  for (const std::string& name : names) chosen.insert(TRY(config.table(name)));
  for (const config::Table& table : config.tables) {
    if (names.empty()) chosen.insert(&table);
  }
  return std::vector(chosen.begin(), chosen.end());
}

Result<lake::Listing> list_for(const Workspace& workspace, std::span<const std::string> tables) {
  const store::Location& lake = workspace.config.lake;
  if (!lake.is_s3() && access(lake.url.c_str(), F_OK) != 0) {
    return fail(usage_error("no-lake", "there is no lake at " + in_quotes(lake.url),
                            "mend 'lake' in varve.toml, or add a first file with `varve put`"));
  }
  std::set<std::string> sources;
  for (const std::string& name : tables)
    sources.insert(TRY(workspace.config.table(name))->name.source);
  return lake::list_lake(*workspace.lake, std::vector(sources.begin(), sources.end()));
}

Result<RunReport> run(const Workspace& workspace, const RunRequest& request) {
  return run(workspace, request, TRY(list_for(workspace, request.tables)));
}

Result<RunReport> run(const Workspace& workspace, const RunRequest& request,
                      const lake::Listing& listing) {
  const auto tables = TRY(chosen_tables(workspace.config, request.tables));
  RunReport report{.run = request.load.run.empty() ? random_uuid() : request.load.run,
                   .tables = std::vector<LoadReport>(tables.size()),
                   .strays = listing.strays,
                   .unlisted = unlisted_tables(workspace.config, listing)};
  std::mutex large_tables;
  const auto work = [&](size_t i) {
    const LoadRequest load = request.load_of(tables[i]->name, report.run);
    report.tables[i] = run_table(workspace, *tables[i], listing, load, large_tables);
    return Status();
  };
  TRY(parallel_for(tables.size(), work, std::max(core_count(), workspace.history->concurrency())));
  return report;
}

}  // namespace varve::history
