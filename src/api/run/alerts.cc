#include "api/run/alerts.h"

#include <algorithm>

#include "replica/residency.h"

namespace varve::api {
namespace {

using config::event::kTaskFailed;

constexpr const char* kLoad = "the load";

// Work that was stopped has neither failed nor succeeded.
void add_outcome(const std::string& table, const char* work, const Status& status,
                 std::vector<alert::Finding>& findings) {
  if (status || status.error().kind != ErrorKind::Stopped)
    findings.push_back(alert::outcome_of(kTaskFailed, table, work, status));
}

}  // namespace

void alert_of_load(alert::Alerter& alerter, std::span<const TableReport> tables,
                   const std::set<std::string>& unsettled) {
  std::set<std::string> loaded, settled;
  std::vector<alert::Finding> findings;
  for (const TableReport& table : tables) {
    loaded.insert(table.table);
    if (table.status && !unsettled.contains(table.table)) settled.insert(table.table);
    add_outcome(table.table, kLoad, table.status, findings);
  }
  alerter.after_load(loaded, settled);
  alerter.tell(findings);
}

void alert_of_failure(alert::Alerter& alerter, std::span<const config::Table* const> tables,
                      const Error& error) {
  std::vector<alert::Finding> findings;
  for (const config::Table* table : tables)
    add_outcome(table->name.text(), kLoad, fail(error), findings);
  alerter.tell(findings);
  alerter.after_waiting();
}

void alert_of_pull(alert::Alerter& alerter, const PullReport& pull) {
  std::vector<alert::Finding> findings;
  for (const TablePull& table : pull.tables)
    add_outcome(table.table, "the pull", table.status, findings);
  alerter.tell(findings);
}

void alert_of_publishing(alert::Alerter& alerter, const State& project,
                         std::span<const Refreshed> places) {
  std::vector<alert::Finding> findings;
  for (const Refreshed& place : places) {
    if (!place.status && place.status.error().kind == ErrorKind::Stopped) continue;
    findings.push_back(alert::outcome_of(
        config::event::kPublishBehind, place.table,
        "publishing to " + project.workspace.config.variables.conceal(place.url), place.status));
  }
  if (!findings.empty()) alerter.tell(findings);
}

void alert_of_copies(alert::Alerter& alerter, const State& project,
                     std::span<const std::string> tables, std::span<const ReplicaCopy> copies) {
  const config::Config& config = project.workspace.config;
  std::vector<alert::Finding> findings;
  for (const config::Table* table : config.chosen_tables(tables).value_or({})) {
    alert::Finding& behind =
        findings.emplace_back(config::event::kReplicaBehind, table->name.text());
    for (const store::Location& replica : config.replicas) {
      if (!replica::allows_region(*table, replica.region)) continue;
      // A replica that is out of reach is tried for one table only.
      const auto copy = std::ranges::find_if(copies, [&](const ReplicaCopy& one) {
        return one.table == behind.table && one.replica == replica.url;
      });
      const Status status = copy != copies.end() ? copy->status : fail({.code = "not-tried"});
      behind.standing.append_range(
          alert::outcome_of(config::event::kReplicaBehind, behind.table,
                            "the copy to " + config.variables.conceal(replica.url), status)
              .standing);
    }
  }
  if (!config.replicas.empty()) alerter.tell(findings);
}

}  // namespace varve::api
