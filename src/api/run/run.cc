// A run is a load of each table with its upkeep, reported to OpenLineage, and then the alerts, the
// published tables and the replicas.
#include "api/run/run.h"

#include <algorithm>

#include "api/keep/publishing.h"
#include "api/keep/replication.h"
#include "api/pull.h"
#include "api/run/alerts.h"
#include "api/run/openlineage/announcement.h"
#include "api/run/replay.h"
#include "api/run/spark.h"
#include "store/local_store.h"

namespace varve {
namespace api {
namespace {

Status add_days(std::span<const TableDay> asked, std::vector<Day> load::Decisions::* days,
                const config::Config& config, maintain::UpdateRequest& request) {
  for (const auto& [name, day] : asked) {
    const config::TableName& table = TRY(config.table(name))->name;
    load::Decisions& decisions =
        request.decisions.try_emplace(table, request.load.decisions).first->second;
    (decisions.*days).push_back(day);
    if (std::ranges::contains(decisions.accept, day) &&
        std::ranges::contains(decisions.withdraw, day)) {
      return fail(usage_error(
          "usage", name + "@" + format_day(day) + " is both accepted and withdrawn", "choose one"));
    }
    if (!request.tables.empty()) request.tables.push_back(table.text());
  }
  return {};
}

Result<maintain::UpdateReport> replay_file(const State& project,
                                           const maintain::UpdateRequest& request,
                                           const std::string& path) {
  if (request.load.plan || !request.decisions.empty()) {
    return fail(usage_error("usage", "--replay goes with none of --plan, --accept and --withdraw",
                            "replay first, and decide afterwards"));
  }
  const std::string file = TRY(store::locate(path, ".")).url;
  const auto text = store::open_local_store("")->get(file.substr(1));
  if (!text) return fail(usage_error("usage", text.error().text(), "name the file of arrivals"));
  return replay(project.workspace, request, *text, path);
}

Result<RunReport> run(const State& project, const RunRequest& asked, const Control& control) {
  const Loading loading = TRY(Loading::begin(project, asked, control));
  const auto tables = TRY(project.workspace.config.chosen_tables(loading.request.tables));
  std::optional<alert::Alerter> alerter;
  if (!asked.plan) alerter.emplace(project.workspace, tables, project.warner());
  std::optional<PullReport> pulled;
  if (asked.pull) pulled = TRY(pull(project, {asked.tables, asked.plan}, control));
  if (pulled && alerter) alert_of_pull(*alerter, *pulled);
  const auto load = [&](const maintain::UpdateRequest& request) {
    if (asked.spark) return run_on_spark(project, asked, request, control.stop);
    if (!asked.replay.empty()) return replay_file(project, request, project.path(asked.replay));
    return maintain::update_tables(project.workspace, request);
  };
  const char* job = asked.rebuild ? "rebuild" : "run";
  auto update = announced(project, job, loading.request, load);
  if (!update && alerter && update.error().code != "usage")
    alert_of_failure(*alerter, tables, update.error());
  RunReport report = report_of(project, TRY(std::move(update)), asked.plan);
  report.pull = std::move(pulled);
  if (!alerter) return report;
  alert_of_load(*alerter, report.tables);
  pass_on(project, loading.request.tables, &*alerter, report);
  return report;
}

}  // namespace

// Publishing comes first, since it records a new place in the table's log.
void pass_on(const State& project, std::span<const std::string> tables, alert::Alerter* alerter,
             RunReport& report) {
  report.published = publish_after_commit(project, tables);
  report.copies = replicate_after_commit(project, tables);
  if (alerter == nullptr) return;
  alert_of_publishing(*alerter, project, report.published);
  alert_of_copies(*alerter, project, tables, report.copies);
}

Result<Loading> Loading::begin(const State& project, const RunRequest& asked,
                               const Control& control) {
  Loading loading{.request = {.tables = asked.tables}};
  load::LoadRequest& load = loading.request.load;
  load.plan = asked.plan;
  load.reason = asked.reason;
  load.decisions.rebuild = asked.rebuild;
  if (project.options.memory_limit != 0) {
    const uint64_t bytes = std::max(project.options.memory_limit, kLeastMemory);
    loading.memory_limit = TRY(MemoryLimit::impose(bytes));
    // Only large arrays spill, and the rows of many small deliveries are in small ones.
    load.batch_bytes = std::min(load.batch_bytes, bytes / 4);
  }
  if (control.progress) {
    load.progress = [tell = control.progress](const auto& table, uint64_t done, uint64_t total) {
      tell({table.text(), Progress::Unit::Bytes, done, total});
    };
  }
  const config::Config& config = project.workspace.config;
  TRY(add_days(asked.accept, &load::Decisions::accept, config, loading.request));
  TRY(add_days(asked.withdraw, &load::Decisions::withdraw, config, loading.request));
  return loading;
}

}  // namespace api

Result<RunReport> Project::run(const RunRequest& request, const Control& control) const {
  return state_->call(control.stop, [&] { return api::run(*state_, request, control); });
}

}  // namespace varve
