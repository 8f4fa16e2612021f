#include "ingest/ingest.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/parallel.h"
#include "base/text.h"
#include "ingest/follower.h"
#include "ingest/scheduler.h"
#include "replica/arrival.h"
#include "replica/residency.h"
#include "tasks/spark.h"

namespace varve::ingest {
namespace {

// A Spark job's progress is read this often.
constexpr Duration kWatchInterval = 250 * kMillisecond;

constexpr Duration kReportInterval = 2 * kSecond;

constexpr size_t kSparkSubsets = 16;

Status check_same_table(const Dataset& dataset, const tasks::Ledger& ledger) {
  const std::string before = ledger.note(tasks::kTableNote);
  if (before.empty() || (dataset.settings != nullptr && dataset.settings->goes_by(before)))
    return {};
  return fail(dataset.root.error(
      "datasetName",
      fmt::format("is {}, which has been feeding {}", in_quotes(dataset.name), before),
      "give a dataset that feeds another table a name of its own"));
}

// The load would refuse too, but only after the records had been written.
Status check_regions(const table::Workspace& workspace, const Dataset& dataset) {
  if (dataset.settings == nullptr) return {};
  TRY(replica::check_residency(workspace, *dataset.settings));
  if (!dataset.errors) return {};
  return replica::check_place(workspace.config, *dataset.settings, *dataset.errors,
                              *TRY(store::open_store(*dataset.errors)));
}

class Ingestion {
 public:
  Ingestion(const table::Workspace& workspace, const Dataset& dataset, const Request& request,
            const std::stop_token& stop)
      : workspace_(workspace),
        dataset_(dataset),
        request_(request),
        on_stop_(stop, [this] { stop_.request_stop(); }),
        context_{workspace,    dataset,        [this](const auto& tables) { return load(tables); },
                 request.warn, request.master, stop_.get_token()} {}

  Result<Report> run() && {
    connector_ = TRY(open_connector(context_));
    for (const Error& warning : TRY(check_unread(dataset_.root))) request_.warn(warning);
    TRY(check_regions(workspace_, dataset_));
    traits_ = connector_->traits();
    traits_.whole |= dataset_.feeds_snapshot();
    if (request_.on_spark && !dataset_.reads_files()) {
      return fail(
          usage_error("usage", "--engine spark reads only S3 and LOCAL datasets",
                      "run streams with the local engine, in as many processes as you like"));
    }
    if (!request_.plan && !request_.subset)
      TRY(replica::finish_arrivals(*workspace_.lake, *workspace_.history));
    tasks::Ledger ledger = TRY(tasks::Ledger::open(*workspace_.history, dataset_.name));
    TRY(check_same_table(dataset_, ledger));
    if (request_.plan) return preview(ledger);

    coordinator_.emplace(workspace_, dataset_, traits_, std::move(ledger),
                         [this](const std::string& file) {
                           if (follower_) follower_->landed(file);
                         });
    TRY(prepare());
    report_.before = totals();
    // A mapper is a Spark job already.
    const bool spread = request_.on_spark && !dataset_.read.has("mapper");
    TRY(spread ? run_on_spark() : run_here());
    return conclude();
  }

 private:
  Totals totals() {
    return coordinator_->read(
        [](const tasks::Ledger& ledger) { return Totals::of(ledger.tasks()); });
  }

  std::vector<tasks::Task> errored_tasks() {
    std::vector<tasks::Task> errored;
    coordinator_->read([&](const tasks::Ledger& ledger) {
      for (const tasks::Task& task : ledger.tasks()) {
        if (task.state == tasks::State::Errored) errored.push_back(task);
      }
    });
    return errored;
  }

  Result<Report> preview(const tasks::Ledger& ledger) {
    report_.before = report_.after = Totals::of(ledger.tasks());
    for (const Plan::NewTask& task : TRY(connector_->plan(ledger.tasks(), true)).add)
      report_.after.pending += ledger.find(task.id) ? 0 : 1;
    return std::move(report_);
  }

  Status prepare() {
    TRY(coordinator_->recover());
    if (request_.subset) return coordinator_->take_over(*request_.subset);
    plan_in_ = TRY(coordinator_->plan(*connector_, true));
    return request_.redrive ? coordinator_->redrive() : Status();
  }

  void show_progress(uint64_t ended) const {
    const Totals& before = report_.before;
    if (request_.progress) request_.progress(ended, before.pending + before.running);
  }

  Status run_here() {
    if (traits_.continuous && dataset_.table) {
      follower_.emplace([this](const std::vector<std::string>& files) {
        auto state = load_landed(files);
        if (!state) stop_.request_stop();
        return state;
      });
    }
    std::jthread reporter;
    if (traits_.continuous && request_.running)
      reporter = every(kReportInterval, [this] { request_.running(errored_tasks()); });
    const Status ran = run_tasks({dataset_, *connector_, *coordinator_, stop_,
                                  request_.subset.value_or(TaskSubset()), plan_in_,
                                  [this](uint64_t ended) { show_progress(ended); }});
    const Status loading = follower_ ? follower_->finish() : Status();
    return ran ? loading : ran;
  }

  Status run_on_spark() {
    const Totals& before = report_.before;
    const size_t subsets = std::min<uint64_t>(
        before.tasks(), dataset_.concurrency != 0 ? dataset_.concurrency : kSparkSubsets);
    std::vector<std::vector<std::string>> commands;
    for (size_t i = 0; i < subsets; ++i) {
      if (TRY(coordinator_->catch_up({i, subsets})) == TaskCoordinator::Work::Left)
        commands.push_back({"ingest", dataset_.file, fmt::format("--share={}/{}", i, subsets)});
    }
    const std::jthread progress = every(kWatchInterval, [&] {
      if (!coordinator_->catch_up({})) return;
      const Totals now = totals();
      show_progress(now.completed + now.errored - before.completed - before.errored);
    });
    const tasks::SparkOptions options{
        "varve ingest " + dataset_.name, request_.master, workspace_.config, {dataset_.file}};
    const auto results = tasks::SparkCommands(options, stop_.get_token()).run(commands);
    if (TRY(coordinator_->catch_up({})) == TaskCoordinator::Work::Finished ||
        stop_.stop_requested())
      return {};
    for (const tasks::CommandResult& result : TRY(auto(results))) {
      if (result.status == 0 || result.status == 1) continue;
      return fail(storage_error(
          "spark-failed",
          fmt::format("an executor failed ({}): {}", result.status, trim(result.errors)),
          "executors need the dataset's files, the lake and the history; run again to go on"));
    }
    return {};
  }

  // This is a Follower::Load.
  Result<Follower::TableState> load_landed(const std::vector<std::string>& files) {
    // Where a day's parts count together, the loader must see all of them.
    const bool alone = !files.empty() && !traits_.whole && dataset_.settings->parts == 0;
    std::vector<store::ObjectInfo> objects;
    for (const std::string& file : files)
      objects.push_back(TRY(workspace_.lake->open(file))->info());
    const lake::Listing listing = lake::sort_listing(std::move(objects));
    TRY(load({dataset_.table->text()}, alone ? &listing : nullptr));
    return report_.load && !report_.load->has_refusals() ? Follower::TableState::UpToDate
                                                         : Follower::TableState::Behind;
  }

  Status load(const std::vector<std::string>& tables, const lake::Listing* listing = nullptr) {
    const std::lock_guard lock(loading_);
    maintain::UpdateRequest request{.tables = tables, .load = request_.load};
    request.load.partial = listing != nullptr;
    Result<maintain::UpdateReport> run =
        listing != nullptr ? maintain::update_tables(workspace_, request, *listing)
                           : maintain::update_tables(workspace_, request);
    if (!run && run.error().code == "no-lake") return {};  // Nothing has landed yet.
    report_.load = TRY(std::move(run));
    request_.loaded(*report_.load);
    return report_.load->status();
  }

  Result<Report> conclude() {
    report_.after = totals();
    report_.source_url = traits_.url;
    report_.continuous = traits_.continuous;
    report_.held_back = traits_.whole && report_.after.completed < report_.after.tasks();
    const ErrorPlace errors = TRY(ErrorPlace::of(workspace_, dataset_));
    report_.errors_url = errors.store->url(errors.folder);
    report_.errored = errored_tasks();
    const bool due = traits_.continuous || !(stop_.stop_requested() || report_.held_back);
    if (due && dataset_.table && !request_.subset) TRY(load({dataset_.table->text()}));
    return std::move(report_);
  }

  const table::Workspace& workspace_;
  const Dataset& dataset_;
  const Request& request_;
  std::stop_source stop_;  // The caller stops the tasks through this, and so does a failure.
  std::stop_callback<std::function<void()>> on_stop_;
  ConnectorContext context_;
  std::unique_ptr<Connector> connector_;
  Traits traits_;
  std::optional<TaskCoordinator> coordinator_;
  std::optional<Duration> plan_in_;
  std::mutex loading_;
  Report report_;
  std::optional<Follower> follower_;
};

}  // namespace

Result<Report> ingest(const table::Workspace& workspace, const Dataset& dataset,
                      const Request& request, const std::stop_token& stop) {
  return Ingestion(workspace, dataset, request, stop).run();
}

Result<std::string> dataset_file(const table::Workspace& workspace, const std::string& name,
                                 const std::string& as_path) {
  if (std::error_code unreadable; std::filesystem::is_regular_file(as_path, unreadable))
    return as_path;
  const std::vector<std::string> names = TRY(tasks::Ledger::datasets(*workspace.history));
  if (!std::ranges::contains(names, name)) {
    return fail(usage_error("no-dataset", "no dataset or file is named " + in_quotes(name),
                            suggest(name, names, "`varve tasks` lists the datasets")));
  }
  const tasks::Ledger ledger = TRY(tasks::Ledger::open(*workspace.history, name));
  return (std::filesystem::path(workspace.config.folder) / ledger.note(tasks::kFileNote)).string();
}

}  // namespace varve::ingest
