#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/json.h"
#include "base/text.h"
#include "cli/ingesting.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

using Line = std::vector<std::string>;

// The last column is left as long as it is.
void print_columns(const std::vector<Line>& lines) {
  std::vector<size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (size_t i = 0; i + 1 < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  for (const Line& line : lines) {
    std::string text;
    for (size_t i = 0; i < line.size(); ++i) text += fmt::format("{:{}}  ", line[i], widths[i]);
    print(printable(trim(text)));
  }
}

Json task_to_json(const std::string& dataset, const tasks::Task& task) {
  return {{"dataset", dataset},
          {"task", task.id},
          {"state", tasks::state_name(task.state)},
          {"attempts", task.attempts},
          {"records", task.records},
          {"skipped", task.skipped},
          {"error_records", task.errors},
          {"bytes", task.bytes},
          {"checkpoint", task.checkpoint},
          {"error", task.error_code.empty() ? Json() : error_to_json(error_of(task))},
          {"updated_at", format_instant(task.updated)}};
}

Line task_line(const std::string& dataset, const tasks::Task& task) {
  return {dataset,
          std::string(tasks::state_name(task.state)),
          format_count(task.attempts),
          format_count(task.records),
          format_count(task.errors),
          format_bytes(task.bytes),
          task.error_code.empty() ? task.id : task.id + "  (" + error_of(task).message + ")"};
}

std::string summary_of(const std::string& dataset, const ingest::Totals& totals) {
  return fmt::format("{}: {} PENDING, {} RUNNING, {} COMPLETED, {} ERRORED; {}, {}", dataset,
                     format_count(totals.pending), format_count(totals.running),
                     format_count(totals.completed), format_count(totals.errored),
                     counted(totals.records, "record"), counted(totals.errors, "error record"));
}

Status list_tasks(const Arguments& arguments, const history::Workspace& workspace,
                  const std::vector<std::string>& datasets) {
  std::string state = arguments.value("--state");
  std::ranges::transform(state, state.begin(), [](unsigned char c) { return std::toupper(c); });
  if (!state.empty() && !tasks::parse_state(state)) {
    return fail(usage_error("usage", "no state is named " + in_quotes(state),
                            "choose one of PENDING, RUNNING, COMPLETED, ERRORED"));
  }
  const bool json = arguments.has("--json");
  Json list = Json::array();
  std::vector<Line> lines = {{"DATASET", "STATE", "ATTEMPTS", "RECORDS", "ERRORS", "READ", "TASK"}};
  std::vector<std::string> summaries;
  for (const std::string& dataset : datasets) {
    const tasks::Ledger ledger = TRY(tasks::Ledger::open(*workspace.history, dataset));
    summaries.push_back(summary_of(dataset, ingest::Totals::of(ledger.tasks())));
    for (const tasks::Task& task : ledger.tasks()) {
      if (!state.empty() && tasks::state_name(task.state) != state) continue;
      if (json) list.push_back(task_to_json(dataset, task));
      if (!json) lines.push_back(task_line(dataset, task));
    }
  }
  if (json) print(json_text({{"tasks", std::move(list)}}));
  if (lines.size() > 1) print_columns(lines);
  for (const std::string& summary : summaries) say(summary);
  if (datasets.empty()) notice("no dataset has been ingested yet");
  return {};
}

Status print_errors(const history::Workspace& workspace, const std::string& file) {
  const ingest::Dataset dataset = TRY(ingest::read_dataset(file, workspace.config));
  const auto [store, folder] = TRY(ingest::ErrorPlace::of(workspace, dataset));
  for (const store::ObjectInfo& object : TRY(store->list(folder, ""))) {
    const std::string lines = TRY(store->get(object.key));
    if (!lines.empty()) print(trim(lines));
  }
  return {};
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  std::vector<std::string> datasets = TRY(tasks::Ledger::datasets(*workspace.history));
  const std::string given = arguments.value("DATASET");
  const auto file_of = [&](const std::string& name) {
    return ingest::dataset_file(workspace, name, arguments.path(name));
  };
  if (arguments.has("--errors")) {
    for (const std::string& name : given.empty() ? datasets : std::vector{given})
      TRY(print_errors(workspace, TRY(file_of(name))));
    return Outcome::Done;
  }
  if (!given.empty()) {
    datasets = {std::ranges::contains(datasets, given)
                    ? given
                    : TRY(ingest::read_dataset(TRY(file_of(given)), workspace.config)).name};
  }
  TRY(list_tasks(arguments, workspace, datasets));
  return Outcome::Done;
}

}  // namespace

Command tasks_command() {
  return {"tasks",
          "Show the tasks of datasets, and their error records",
          {{"DATASET", Option::One, "DATASET", "A dataset's name, or its file; all by default"},
           {"--state", Option::One, "STATE", "Only PENDING, RUNNING, COMPLETED or ERRORED tasks"},
           {"--errors", Option::Nothing, "", "Print the error records instead, as JSON lines"},
           json_option()},
          {"varve tasks", "varve tasks NovemberLogs --state errored",
           "varve tasks NovemberLogs --errors"},
          run};
}

}  // namespace varve::cli
