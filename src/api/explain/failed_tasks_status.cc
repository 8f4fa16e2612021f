// The failed tasks' part of the status.
#include <fmt/format.h>

#include <algorithm>

#include "api/explain/status_part.h"
#include "base/json.h"
#include "base/text.h"
#include "tasks/ledger.h"

namespace varve::api {

Result<StatusPart> failed_tasks_status(const State& project, std::span<const std::string> names) {
  store::ObjectStore& history = *project.workspace.history;
  StatusPart part;
  Json json = Json::array();
  for (const std::string& dataset : TRY(tasks::Ledger::datasets(history))) {
    const tasks::Ledger ledger = TRY(tasks::Ledger::open(history, dataset));
    const std::string table = ledger.note(tasks::kTableNote);
    const uint64_t failed =
        std::ranges::count(ledger.tasks(), tasks::State::Errored, &tasks::Task::state);
    if (failed == 0 || (!names.empty() && !std::ranges::contains(names, table))) continue;
    json.push_back(
        {{"dataset", dataset}, {"table", table.empty() ? Json() : Json(table)}, {"tasks", failed}});
    part.lines.push_back(fmt::format("the dataset {0} has {1}; see `varve tasks {0}`", dataset,
                                     counted(failed, "failed task")));
    part.name = "failed_tasks";
    part.troubles.insert(config::event::kTaskFailed);
  }
  part.json = json_text(json);
  return part;
}

}  // namespace varve::api
