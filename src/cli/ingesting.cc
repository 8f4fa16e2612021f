#include "cli/ingesting.h"

#include <fmt/format.h>

#include "cli/json.h"
#include "cli/loading.h"
#include "cli/options.h"
#include "cli/process.h"

namespace varve::cli {
namespace {

constexpr size_t kMaxListed = 10;

std::string summary_of(const IngestReport& ingested) {
  const TaskTotals& all = ingested.totals;
  std::string tasks =
      fmt::format("{} of {} completed", format_count(all.completed), counted(all.tasks, "task"));
  if (all.errored > 0) tasks += ", " + format_count(all.errored) + " errored";
  std::vector<std::string> clauses = {tasks, counted(ingested.new_records, "new record")};
  if (ingested.new_skipped > 0) clauses.push_back(format_count(ingested.new_skipped) + " skipped");
  if (ingested.new_error_records > 0)
    clauses.push_back(counted(ingested.new_error_records, "error record"));
  return joined(clauses, "; ");
}

void describe(const IngestReport& ingested, const Project& project) {
  for (size_t i = 0; i < ingested.failures.size() && i < kMaxListed; ++i)
    report(ingested.failures[i].error);
  say(ingested.dataset + ": " + summary_of(ingested));
  if (!ingested.failures.empty()) {
    notice(
        fmt::format("`varve tasks {0} --state errored` lists the failed tasks, and "
                    "`varve redrive {0}` runs them again",
                    ingested.dataset));
  }
  if (ingested.new_error_records > 0) {
    notice(fmt::format("`varve tasks {} --errors` shows the error records, which are in {}",
                       ingested.dataset, project.conceal(ingested.errors_url)));
  }
  if (ingested.is_unfinished) notice("stopped; run the command again to go on");
  if (ingested.is_held_back)
    notice(ingested.table + " is loaded only once every task has completed");
  if (ingested.load) describe_copies(ingested.load->copies);
}

Json to_json(const IngestReport& ingested, bool plan) {
  const TaskTotals& all = ingested.totals;
  Json failures = Json::array();
  for (const auto& [task, error] : ingested.failures) {
    failures.push_back(json_of(error));
    failures.back()["task"] = task;
  }
  return {{"dataset", ingested.dataset},
          {"table", ingested.table.empty() ? Json() : Json(ingested.table)},
          {"plan", plan},
          {"tasks", all.tasks},
          {"pending", all.pending},
          {"running", all.running},
          {"completed", all.completed},
          {"errored", all.errored},
          {"records", all.records},
          {"skipped", all.skipped},
          {"error_records", all.error_records},
          {"bytes", all.bytes},
          {"new_records", ingested.new_records},
          {"new_error_records", ingested.new_error_records},
          {"failures", std::move(failures)},
          {"load", ingested.load ? Json::parse(ingested.load->json()) : Json()}};
}

}  // namespace

Result<Outcome> ingest_dataset(const Arguments& arguments, IngestRequest request) {
  const Project project = TRY(arguments.open());
  request.dataset = arguments.value("DATASET");
  request.on_spark = wants_spark(arguments);
  request.master = arguments.value("--master");
  request.loaded = [](const RunReport& run) { describe_run(run, true); };

  const StopOnSignal signals;
  const IngestReport ingested = TRY(project.ingest(request, with_progress_bar(signals.token())));
  if (arguments.has("--json")) print_json(to_json(ingested, request.plan));
  if (request.plan) {
    const TaskTotals& all = ingested.totals;
    say(fmt::format("{}: {}, of which {} would run", ingested.dataset, counted(all.tasks, "task"),
                    format_count(all.pending + all.running)));
    return Outcome::Done;
  }
  describe(ingested, project);
  const bool flawed = ingested.had_refusals || ingested.is_unfinished ||
                      !ingested.failures.empty() || ingested.new_error_records > 0;
  return flawed ? Outcome::Partly : Outcome::Done;
}

}  // namespace varve::cli
