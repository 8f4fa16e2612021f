#include "cli/ingesting.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/loading.h"
#include "cli/openlineage/announcement.h"
#include "cli/replication.h"

namespace varve::cli {
namespace {

using ingest::Report;

constexpr size_t kMaxListed = 10;

std::string summary_of(const Report& report) {
  const ingest::Totals &before = report.before, &after = report.after;
  std::string tasks = fmt::format("{} of {} completed", format_count(after.completed),
                                  counted(after.tasks(), "task"));
  if (after.errored > 0) tasks += ", " + format_count(after.errored) + " errored";
  std::vector<std::string> clauses = {tasks, counted(report.records(), "new record")};
  if (after.skipped > before.skipped)
    clauses.push_back(format_count(after.skipped - before.skipped) + " skipped");
  if (report.errors() > 0) clauses.push_back(counted(report.errors(), "error record"));
  return join(clauses, "; ");
}

void describe(const ingest::Dataset& dataset, const Report& outcome, bool interrupted) {
  for (size_t i = 0; i < outcome.errored.size() && i < kMaxListed; ++i)
    report(error_of(outcome.errored[i]));
  say(dataset.name + ": " + summary_of(outcome));
  if (!outcome.errored.empty()) {
    notice(
        fmt::format("`varve tasks {0} --state errored` lists the failed tasks, and "
                    "`varve redrive {0}` runs them again",
                    dataset.name));
  }
  if (outcome.errors() > 0) {
    notice(fmt::format("`varve tasks {} --errors` shows the error records, which are in {}",
                       dataset.name, outcome.errors_url));
  }
  if (interrupted) notice("stopped; run the command again to go on");
  if (outcome.held_back && !outcome.continuous)
    notice(dataset.table->text() + " is loaded only once every task has completed");
}

std::string to_json(const ingest::Dataset& dataset, const Report& report, bool plan) {
  const ingest::Totals& all = report.after;
  Json failures = Json::array();
  for (const tasks::Task& task : report.errored) {
    failures.push_back(error_to_json(error_of(task)));
    failures.back()["task"] = task.id;
  }
  const Json load = report.load ? Json::parse(run_to_json(*report.load, false)) : Json();
  return json_text({{"dataset", dataset.name},
                    {"table", dataset.table ? Json(dataset.table->text()) : Json()},
                    {"plan", plan},
                    {"tasks", all.tasks()},
                    {"pending", all.pending},
                    {"running", all.running},
                    {"completed", all.completed},
                    {"errored", all.errored},
                    {"records", all.records},
                    {"skipped", all.skipped},
                    {"error_records", all.errors},
                    {"bytes", all.bytes},
                    {"new_records", report.records()},
                    {"new_error_records", report.errors()},
                    {"failures", std::move(failures)},
                    {"load", load}});
}

void announce_end(Announcement& announcement, const Report& report) {
  if (!report.source_url.empty()) announcement.reads(report.source_url);
  for (size_t i = 0; i < report.errored.size() && i < kMaxListed; ++i)
    announcement.failed(error_of(report.errored[i]));
  announcement.finish();
}

}  // namespace

std::vector<Option> engine_options() {
  return {{"--engine",
           Option::One,
           "ENGINE",
           "Where the work runs; local by default",
           false,
           {"local", "spark"}},
          {"--master", Option::One, "URL", "Spark's master, such as spark://host:7077 or yarn"}};
}

Result<bool> wants_spark(const Arguments& arguments, bool master_applies) {
  const bool spark = arguments.value("--engine") == "spark";
  if (spark || master_applies || !arguments.has("--master")) return spark;
  return fail(usage_error("usage", "--master is for Spark", "add --engine spark"));
}

Error error_of(const tasks::Task& task) {
  constexpr std::string_view kHint = "\nhint: ";
  const size_t hint = task.error.rfind(kHint);
  std::string message = task.error.substr(0, hint);
  if (!message.contains(task.id)) message.insert(0, task.id + ": ");
  return data_error(task.error_code, std::move(message),
                    hint == std::string::npos ? "" : task.error.substr(hint + kHint.size()));
}

Result<Outcome> ingest_dataset(const Arguments& arguments, const history::Workspace& workspace,
                               const ingest::Dataset& dataset, ingest::Request request) {
  ProgressBar bar(ProgressBar::Unit::Items), load_bar(ProgressBar::Unit::Bytes);
  std::atomic<bool> refused = false;
  std::optional<Announcement> announcement;
  request.on_spark = TRY(wants_spark(arguments, dataset.read.has("mapper")));
  request.master = arguments.value("--master");
  request.progress = [&](uint64_t ended, uint64_t tasks) {
    bar.show(dataset.name, ended, ended <= tasks ? tasks : 0);
  };
  request.load.progress = [&](const config::TableName& table, uint64_t done, uint64_t total) {
    load_bar.show(table.text(), done, total);
  };
  request.warn = [&](const Error& warning) {
    bar.clear();
    warn(warning);
  };
  request.loaded = [&](const history::RunReport& run) {
    bar.clear();
    load_bar.clear();
    describe_run(run, false, true);
    refused = refused || run.has_refusals();
    if (announcement) announcement->loaded(run);
  };

  request.load.run = random_uuid();
  if (!request.plan && !request.share)
    announcement.emplace(workspace, "ingest." + dataset.name, request.load.run);

  tasks::Stop stop;
  const tasks::StopOnSignal signals(stop);
  const Report report = TRY(ingest::ingest(workspace, dataset, request, stop));
  bar.clear();
  if (arguments.has("--json")) print(to_json(dataset, report, request.plan));
  if (request.plan) {
    say(fmt::format("{}: {}, of which {} would run", dataset.name,
                    counted(report.after.tasks(), "task"),
                    format_count(report.after.pending + report.after.running)));
    return Outcome::Done;
  }
  const bool interrupted = stop.requested() && !report.continuous;
  describe(dataset, report, interrupted);
  if (announcement) announce_end(*announcement, report);
  if (report.load && dataset.table)
    replicate_after_run(workspace, std::vector{dataset.table->text()});
  const bool flawed = refused || interrupted || !report.errored.empty() || report.errors() > 0;
  return flawed ? Outcome::Partly : Outcome::Done;
}

}  // namespace varve::cli
