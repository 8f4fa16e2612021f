// Bringing the files of the tables' sources into the lake.
#include "api/pull.h"

#include <algorithm>
#include <filesystem>

#include "pull/pull.h"

namespace varve {

Result<PullReport> api::pull(const State& project, const PullRequest& request,
                             const Control& control) {
  const config::Config& config = project.workspace.config;
  const std::vector<const config::Table*> tables = TRY(config.chosen_tables(request.tables));
  if (std::ranges::none_of(tables, [](const auto* table) { return table->pull != nullptr; })) {
    return fail(usage_error(
        "no-source",
        tables.size() == 1 ? tables[0]->name.text() + " has no source to pull from"
                           : "none of the tables has a source to pull from",
        R"(add a [tables."source/table".pull] section; `varve init --from FOLDER` writes one)"));
  }
  // A run needs the lake to be there even if nothing has come yet.
  std::error_code left_to_the_store;
  if (!request.plan && !config.lake.is_s3())
    std::filesystem::create_directory(config.lake.url, left_to_the_store);

  PullReport report = TRY(project.call(control, {}, [&]() -> Result<PullReport> {
    return pull::pull_tables(project.workspace, tables, request.plan);
  }));
  report.unmatched = project.concealed(std::move(report.unmatched));
  for (TablePull& table : report.tables) {
    table.status = project.concealed(std::move(table.status));
    table.warnings = project.concealed(std::move(table.warnings));
    for (PulledFile& file : table.added) file.source = config.variables.conceal(file.source);
  }
  return report;
}

Json api::pull_to_json(const PullReport& report) {
  Json tables = Json::array();
  for (const TablePull& table : report.tables) {
    Json added = Json::array();
    for (const PulledFile& file : table.added)
      added.push_back({{"source", file.source}, {"file", file.file}, {"size", file.size}});
    tables.push_back({{"table", table.table},
                      {"added", std::move(added)},
                      {"unchanged", table.unchanged},
                      {"warnings", errors_to_json(table.warnings)},
                      {"error", table.status ? Json() : error_to_json(table.status.error())}});
  }
  return {{"plan", report.plan},
          {"tables", std::move(tables)},
          {"unmatched", errors_to_json(report.unmatched)}};
}

Status PullReport::status() const { return gravest_status(tables); }

std::string PullReport::json() const { return json_text(api::pull_to_json(*this)); }

Result<PullReport> Project::pull(const PullRequest& request, const Control& control) const {
  return state_->call(control.stop, [&] { return api::pull(*state_, request, control); });
}

}  // namespace varve
