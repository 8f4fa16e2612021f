// An ingest is a dataset's tasks with their loads, reported to OpenLineage, and then the replicas.
#include "api/ingest.h"

#include <atomic>

#include "api/run/alerts.h"
#include "api/run/openlineage/announcement.h"
#include "api/run/run.h"
#include "base/hash.h"
#include "ingest/ingest.h"

namespace varve {
namespace api {
namespace {

constexpr size_t kMostAnnounced = 10;

IngestReport ingest_report(const State& project, const ingest::Dataset& dataset,
                           const ingest::Report& done) {
  const ingest::Totals &before = done.before, &after = done.after;
  IngestReport report{
      .dataset = dataset.name,
      .table = dataset.table ? dataset.table->text() : "",
      .totals = {after.tasks(), after.pending, after.running, after.completed, after.errored,
                 after.records, after.skipped, after.errors, after.bytes},
      .new_records = done.records(),
      .new_skipped = after.skipped - std::min(before.skipped, after.skipped),
      .new_error_records = done.errors(),
      .errors_url = done.errors_url,
      .is_held_back = done.held_back && !done.continuous};
  for (const tasks::Task& task : done.errored)
    report.failures.push_back({task.id, project.concealed(error_of(task))});
  if (done.load) report.load = report_of(project, *done.load, false);
  return report;
}

void announce_end(Announcement& announcement, const ingest::Report& done, bool is_unfinished) {
  if (!done.source_url.empty()) announcement.reads(done.source_url);
  for (size_t i = 0; i < done.errored.size() && i < kMostAnnounced; ++i)
    announcement.failed(error_of(done.errored[i]));
  announcement.finish(is_unfinished);
}

// A dataset is one trouble, however many of its tasks have failed.
struct DatasetAlerts {
  DatasetAlerts(const State& project, const ingest::Dataset& own)
      : dataset(own),
        alerter(project.workspace,
                own.settings != nullptr ? std::vector{own.settings}
                                        : std::vector<const config::Table*>(),
                project.warner()) {}

  void tell(const Status& status) {
    const alert::Finding finding =
        alert::outcome_of(config::event::kTaskFailed, dataset.table ? dataset.table->text() : "",
                          "a task of the dataset " + dataset.name, status);
    alerter.tell({&finding, 1});
    alerter.after_waiting();
  }

  void tell_of_tasks(const std::vector<tasks::Task>& errored) {
    tell(errored.empty() ? Status() : fail(error_of(errored.front())));
  }

  const ingest::Dataset& dataset;
  alert::Alerter alerter;
};

Result<ingest::Dataset> dataset_of(const State& project, const IngestRequest& asked) {
  std::string file = project.path(asked.dataset);
  if (asked.redrive) file = TRY(ingest::dataset_file(project.workspace, asked.dataset, file));
  ingest::Dataset dataset = TRY(ingest::read_dataset(file, project.workspace.config));
  if (!asked.master.empty() && !asked.on_spark && !dataset.read.has("mapper"))
    return fail(usage_error("usage", "--master is for Spark", "add --engine spark"));
  if (asked.shares != 0 && asked.share >= asked.shares)
    return fail(usage_error("usage", "there is no such share", "number the shares from 0"));
  return dataset;
}

Result<IngestReport> run_dataset(const State& project, const IngestRequest& asked,
                                 const Control& control) {
  const ingest::Dataset dataset = TRY(dataset_of(project, asked));
  const Loading loading = TRY(Loading::begin(project, {}, control));
  ingest::Request request{.plan = asked.plan,
                          .redrive = asked.redrive,
                          .on_spark = asked.on_spark,
                          .master = asked.master,
                          .load = loading.request.load,
                          .warn = project.warner()};
  request.load.run = random_uuid();
  if (asked.shares != 0) request.subset = {asked.share, asked.shares};
  if (control.progress) {
    request.progress = [&](uint64_t ended, uint64_t tasks) {
      control.progress({dataset.name, Progress::Unit::Items, ended, ended <= tasks ? tasks : 0});
    };
  }
  std::optional<Announcement> announcement;
  std::optional<DatasetAlerts> alerts;
  if (!request.plan && !request.subset) {
    announcement.emplace(project, "ingest." + dataset.name, request.load.run);
    alerts.emplace(project, dataset);
    request.running = [&](const auto& errored) { alerts->tell_of_tasks(errored); };
  }
  std::atomic<bool> had_refusals = false;
  request.loaded = [&](const maintain::UpdateReport& load) {
    if (asked.loaded) asked.loaded(report_of(project, load, false));
    if (load.has_refusals()) had_refusals = true;
    if (announcement) announcement->loaded(load);
    if (alerts) alert_of_load(alerts->alerter, report_of(project, load, false).tables);
  };

  Result<ingest::Report> outcome =
      ingest::ingest(project.workspace, dataset, request, control.stop);
  if (alerts)
    outcome ? alerts->tell_of_tasks(outcome->errored) : alerts->tell(fail(outcome.error()));
  const ingest::Report done = TRY(std::move(outcome));
  IngestReport report = ingest_report(project, dataset, done);
  report.is_unfinished = control.stop.stop_requested() && !done.continuous;
  if (announcement) announce_end(*announcement, done, report.is_unfinished);
  report.had_refusals = had_refusals;
  if (!report.load || !dataset.table) return report;
  pass_on(project, {&report.table, 1}, alerts ? &alerts->alerter : nullptr, *report.load);
  return report;
}

}  // namespace

Error error_of(const tasks::Task& task) {
  Error error = task.last_failure();
  if (!error.message.contains(task.id)) error.message.insert(0, task.id + ": ");
  return error;
}

}  // namespace api

// The tasks heed the stop themselves, so that what they have read still lands and is loaded.
Result<IngestReport> Project::ingest(const IngestRequest& request, const Control& control) const {
  return state_->call({}, [&] { return api::run_dataset(*state_, request, control); });
}

}  // namespace varve
