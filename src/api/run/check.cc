// A check is a planned run, and then what a run does not look at.
#include <algorithm>

#include "api/run/orphans.h"
#include "api/run/run.h"
#include "api/run/settings_check.h"
#include "maintain/drop.h"

namespace varve {
namespace {

Result<CheckReport> check_project(const api::State& project, const std::vector<std::string>& tables,
                                  const Control& control) {
  const auto loading = TRY(api::Loading::begin(project, {.tables = tables, .plan = true}, control));
  const auto planned = TRY(maintain::update_tables(project.workspace, loading.request));
  CheckReport report{.plan = api::report_of(project, planned, true)};
  TRY(check_not_stopped());

  api::Orphans orphans = TRY(api::find_orphans(project, tables));
  report.orphans = orphans.count;
  report.first_orphans = project.concealed(std::move(orphans.first));
  api::SettingsCheck settings = TRY(api::check_settings(project, tables));
  report.faults = project.concealed(std::move(settings.faults));
  report.warnings = project.concealed(std::move(settings.warnings));
  if (!tables.empty()) return report;
  for (const config::TableName& name : TRY(maintain::unlisted_histories(project.workspace)))
    report.unlisted_histories.push_back(name.text());
  return report;
}

}  // namespace

Result<CheckReport> Project::check(const std::vector<std::string>& tables,
                                   const Control& control) const {
  return state_->call(control.stop, [&] { return check_project(*state_, tables, control); });
}

}  // namespace varve
