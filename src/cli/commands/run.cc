#include <fmt/format.h>

#include "cli/loading.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/terminal.h"
#include "varve/executor.h"

namespace varve::cli {
namespace {

Error misuse(std::string message, std::string hint) {
  return usage_error("usage", std::move(message), std::move(hint));
}

Result<std::optional<Spark>> spark_of(const Arguments& arguments) {
  constexpr int64_t kMostTasks = 4096;
  if (!wants_spark(arguments)) {
    for (const std::string option : {"--master", "--split"}) {
      if (arguments.has(option))
        return fail(misuse(option + " is for Spark", "add --engine spark"));
    }
    return std::nullopt;
  }
  Spark spark{.master = arguments.value("--master")};
  if (!arguments.has("--split")) return spark;
  const int64_t tasks = parse_integer(arguments.value("--split")).value_or(0);
  spark.split = tasks;
  if (tasks >= 1 && tasks <= kMostTasks) return spark;
  return fail(misuse("--split cannot be " + in_quotes(arguments.value("--split")),
                     fmt::format("give a number of tasks, from 1 to {}", kMostTasks)));
}

// Returns 0 if the interval is left to the library.
Result<Duration> watch_interval(const Arguments& arguments) {
  if (!arguments.has("--watch")) return fail(misuse("--interval is for --watch", "add --watch"));
  if (wants_spark(arguments))
    return fail(misuse("--watch does not go with --engine spark", "choose one"));
  for (const std::string option : {"--plan", "--replay", "--accept", "--withdraw"}) {
    if (!arguments.has(option)) continue;
    return fail(misuse("--watch does not go with " + option,
                       "run that by itself; a watch may go on beside it"));
  }
  if (!arguments.has("--interval")) return 0;
  const std::string text = arguments.value("--interval");
  if (const auto interval = parse_duration(text); interval > 0) return *interval;
  return fail(
      misuse("--interval cannot take " + in_quotes(text), "give a time such as 500ms, 30s or 5m"));
}

Result<Outcome> watch(const Project& project, const Arguments& arguments) {
  const Duration interval = TRY(watch_interval(arguments));
  WatchRequest request{arguments.values("TABLE"), arguments.value("--reason"), interval};
  request.pull = arguments.has("--pull");
  request.started = [](std::string_view lake, Duration every) {
    say(fmt::format("watching {} every {}", lake, format_duration(every)));
  };
  request.loaded = [&, quiet = false](const RunReport& run) mutable {
    describe_run(run, quiet);
    quiet = quiet || !run.tables.empty();
    if (arguments.has("--json")) print(run.json());
    std::fflush(stdout);
  };
  request.failed = report;
  const StopOnSignal signals;
  return project.watch(request, with_progress_bar(signals.token())).transform(done);
}

Result<Outcome> run(const Arguments& arguments) {
  const Project project = TRY(open_for_loading(arguments));
  RunRequest request = TRY(run_request(arguments));
  request.spark = TRY(spark_of(arguments));
  if (arguments.has("--watch") || arguments.has("--interval")) return watch(project, arguments);
  if (const auto id = arguments.optional("--part-of"))
    return outcome_of(
        TRY(run_spark_task(project, request, *id, arguments.value("--terms"), stdout)));

  request.pull = arguments.has("--pull");
  request.replay = arguments.value("--replay");
  if (arguments.has("--replay") && request.replay.empty())
    return fail(misuse("--replay is empty", "name the file of arrivals"));
  // A local load can be ended at any moment, but Spark must be told to end its job.
  std::optional<StopOnSignal> signals;
  const std::stop_token stop = request.spark ? signals.emplace().token() : std::stop_token();
  return conclude(arguments, TRY(project.run(request, with_progress_bar(stop))));
}

}  // namespace

Command run_command() {
  std::vector<Option> options = loading_options();
  options.push_back(
      {"--pull", Option::Nothing, "", "First add the sources' new files to the lake"});
  options.append_range(decision_options());
  options.push_back({"--replay", Option::One, "ARRIVALS.tsv",
                     "Build an empty history as if Varve had run when each file arrived"});
  options.append_range(std::vector<Option>{
      {"--watch", Option::Nothing, "", "Go on loading files as they arrive, until stopped"},
      {"--interval", Option::One, "TIME", "How often --watch looks: 1s, or 10s on S3"}});
  options.append_range(engine_options());
  options.append_range(std::vector<Option>{
      {"--split", Option::One, "N", "On Spark, share each table's keys among N tasks"},
      {"--part-of", Option::One, "RUN", "For Spark's executors: load for this run"},
      {"--terms", Option::One, "JSON", "For Spark's executors: do one task of a split load"}});
  return {"run",
          "Bring history up to date with the lake",
          std::move(options),
          {"varve run", "varve run acme/bonds --plan  # see what would happen",
           "varve run --pull  # fetch new exports, and load them",
           "varve run --watch  # load files as they arrive",
           "varve run --accept acme/bonds@2024-03-01 --reason 'the fund closed'",
           "varve run --withdraw acme/bonds@2024-03-02 --reason 'a test file'"},
          run};
}

}  // namespace varve::cli
