// The accounts of datasets: their tasks, their error records, and what their readers see.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "api/ingest.h"
#include "api/print.h"
#include "api/state.h"
#include "base/json.h"
#include "base/text.h"
#include "ingest/files/spark_reader.h"
#include "ingest/ingest.h"
#include "varve/explain.h"

namespace varve {
namespace {

using Line = std::vector<std::string>;

Json task_to_json(const std::string& dataset, const tasks::Task& task, const Error& error) {
  return {{"dataset", dataset},
          {"task", task.id},
          {"state", tasks::state_name(task.state)},
          {"attempts", task.attempts},
          {"records", task.records},
          {"skipped", task.skipped},
          {"error_records", task.errors},
          {"bytes", task.bytes},
          {"checkpoint", task.checkpoint},
          {"error", task.error_code.empty() ? Json() : error_to_json(error)},
          {"updated_at", format_instant(task.updated)}};
}

Line task_line(const std::string& dataset, const tasks::Task& task, const Error& error) {
  return {dataset,
          std::string(tasks::state_name(task.state)),
          format_count(task.attempts),
          format_count(task.records),
          format_count(task.errors),
          format_bytes(task.bytes),
          task.error_code.empty() ? task.id : task.id + "  (" + error.message + ")"};
}

std::string summary_of(const std::string& dataset, const ingest::Totals& totals) {
  return fmt::format("{}: {} PENDING, {} RUNNING, {} COMPLETED, {} ERRORED; {}, {}", dataset,
                     format_count(totals.pending), format_count(totals.running),
                     format_count(totals.completed), format_count(totals.errored),
                     counted(totals.records, "record"), counted(totals.errors, "error record"));
}

Result<ingest::Dataset> dataset_named(const api::State& project, const std::string& name) {
  const std::string file = TRY(ingest::dataset_file(project.workspace, name, project.path(name)));
  return ingest::read_dataset(file, project.workspace.config);
}

Result<std::vector<std::string>> print_tasks(const api::State& project, const std::string& given,
                                             std::string state, Printout out) {
  store::ObjectStore& history = *project.workspace.history;
  std::vector<std::string> datasets = TRY(tasks::Ledger::datasets(history));
  if (!given.empty()) {
    const bool is_known = std::ranges::contains(datasets, given);
    datasets = {is_known ? given : TRY(dataset_named(project, given)).name};
  }
  std::ranges::transform(state, state.begin(), [](unsigned char c) { return std::toupper(c); });
  if (!state.empty() && !tasks::parse_state(state)) {
    return fail(usage_error("usage", "no state is named " + in_quotes(state),
                            "choose one of PENDING, RUNNING, COMPLETED, ERRORED"));
  }
  Json list = Json::array();
  std::vector<Line> lines = {{"DATASET", "STATE", "ATTEMPTS", "RECORDS", "ERRORS", "READ", "TASK"}};
  std::vector<std::string> summaries;
  for (const std::string& dataset : datasets) {
    const tasks::Ledger ledger = TRY(tasks::Ledger::open(history, dataset));
    summaries.push_back(summary_of(dataset, ingest::Totals::of(ledger.tasks())));
    for (const tasks::Task& task : ledger.tasks()) {
      if (!state.empty() && tasks::state_name(task.state) != state) continue;
      const Error error = project.concealed(api::error_of(task));
      if (out.json) list.push_back(task_to_json(dataset, task, error));
      if (!out.json) lines.push_back(task_line(dataset, task, error));
    }
  }
  const api::Printer print(out.file);
  if (out.json) print(json_text({{"tasks", std::move(list)}}));
  if (lines.size() > 1) std::ranges::for_each(api::aligned(std::move(lines)), print);
  TRY(print.finish());
  return summaries;
}

Status print_errors(const api::State& project, const std::string& given, std::FILE* file) {
  const api::Printer print(file);
  const std::vector<std::string> all = TRY(tasks::Ledger::datasets(*project.workspace.history));
  for (const std::string& name : given.empty() ? all : std::vector{given}) {
    const ingest::Dataset dataset = TRY(dataset_named(project, name));
    const auto [store, folder] = TRY(ingest::ErrorPlace::of(project.workspace, dataset));
    for (const store::ObjectInfo& object : TRY(store->list(folder, ""))) {
      const std::string lines = TRY(store->get(object.key));
      if (!lines.empty()) print(trim(lines));
    }
  }
  return print.finish();
}

}  // namespace

Result<std::vector<std::string>> explain_tasks(const Project& project, const std::string& dataset,
                                               const std::string& state, Printout out) {
  return project.state().call({},
                              [&] { return print_tasks(project.state(), dataset, state, out); });
}

Status print_error_records(const Project& project, const std::string& dataset, std::FILE* file) {
  return project.state().call({}, [&] { return print_errors(project.state(), dataset, file); });
}

Status print_source_records(const Project& project, const std::string& dataset,
                            const std::string& line, std::FILE* file) {
  const api::State& state = project.state();
  return state.call({}, [&]() -> Status {
    const auto read = TRY(ingest::read_dataset(state.path(dataset), state.workspace.config));
    if (!read.reads_files())
      return fail(usage_error("usage", "--print is for S3 and LOCAL datasets", "leave it out"));
    const auto source = TRY(ingest::FileSource::open({state.workspace, read, {}, state.warner()}));
    const api::Printer print(file);
    TRY(ingest::print_line(source, line, print));
    return print.finish();
  });
}

}  // namespace varve
