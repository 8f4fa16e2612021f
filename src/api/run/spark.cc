#include "api/run/spark.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/print.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "load/split/driver.h"
#include "load/split/route.h"
#include "table/raw_files.h"
#include "tasks/spark.h"
#include "varve/executor.h"

namespace varve::api {
namespace {

using load::LoadReport;

std::vector<std::string> command_for(const config::TableName& table, const State& project,
                                     const RunRequest& asked, const std::string& run) {
  std::vector<std::string> command = {"run", "--part-of=" + run};
  if (asked.plan) command.emplace_back("--plan");
  if (!asked.reason.empty()) command.push_back("--reason=" + asked.reason);
  if (project.options.memory_limit != 0) {
    command.push_back(
        fmt::format("--memory-limit={}", std::max(project.options.memory_limit, kLeastMemory)));
  }
  for (const auto& [option, days] :
       {std::pair{"--accept", &asked.accept}, {"--withdraw", &asked.withdraw}}) {
    for (const auto& [name, day] : *days) {
      if (name == table.text())
        command.push_back(fmt::format("{}={}@{}", option, name, format_day(day)));
    }
  }
  command.push_back(table.text());
  return command;
}

ErrorKind kind_of(int exit_status) {
  if (exit_status == 1) return ErrorKind::Data;
  return exit_status == 2 ? ErrorKind::Usage : ErrorKind::Storage;
}

Error executor_failed(const config::TableName& name, const tasks::CommandResult& result) {
  return {kind_of(result.status), "spark-failed",
          fmt::format("the executor for {} failed ({}): {}", name.text(), result.status,
                      trim(result.errors)),
          "executors need this program's libraries, the lake and the history"};
}

LoadReport executor_report(const config::TableName& name, const tasks::CommandResult& result) {
  LoadReport table = read_json(result.output, [&](const Json& json) {
                       return table_from_json(json.at("tables").at(0), kind_of(result.status));
                     }).value_or(LoadReport{.status = fail(executor_failed(name, result))});
  table.table = name;
  return table;
}

using Commands = tasks::SparkCommands::Commands;

// The terms of a task of the first stage start with this. Any other terms are a range's.
constexpr std::string_view kPiece = "piece ";

Commands with_terms(const std::vector<std::string>& command, std::string_view stage,
                    std::span<const std::string> requests) {
  Commands commands;
  for (const std::string& request : requests)
    commands.emplace_back(command).push_back(fmt::format("--terms={}{}", stage, request));
  return commands;
}

load::Split::Texts outputs_of(const config::TableName& table, tasks::SparkCommands::Results ended) {
  std::vector<std::string> results;
  for (const tasks::CommandResult& result : TRY(std::move(ended))) {
    if (result.status == 0) {
      results.push_back(result.output);
      continue;
    }
    Error error = executor_report(table, result).status.error_or(executor_failed(table, result));
    if (error.code == "commit-conflict") error.kind = ErrorKind::Conflict;
    return fail(std::move(error));
  }
  return results;
}

load::Split split_on(tasks::SparkCommands& spark, uint32_t ranges, const config::TableName& table,
                     const std::vector<std::string>& command) {
  return {
      .ranges = ranges,
      .route =
          [=, &spark](std::span<const std::string> requests) {
            return outputs_of(table, spark.route(with_terms(command, kPiece, requests), ranges));
          },
      .run =
          [=, &spark](std::span<const std::string> requests, const std::string& round) {
            return outputs_of(table, spark.run_routed(with_terms(command, "", requests), round));
          }};
}

// Writes the piece's frames and then its result, as SparkCommands::route takes them.
Result<RunReport> run_piece(const State& project, const RunRequest& asked, std::string_view terms,
                            std::FILE* file) {
  const auto request = TRY(load::PieceRequest::from_json(terms));
  const config::Table& table = *TRY(project.workspace.config.chosen_tables(asked.tables)).at(0);
  const load::FrameSink write = [&](uint32_t range, std::string_view frame) -> Status {
    TRY(write_bytes(file, bytes_of(std::array{range, static_cast<uint32_t>(frame.size())})));
    return write_bytes(file, frame);
  };
  const auto result = load::route_piece(project.workspace, table, request, write);
  RunReport report = report_of(
      project, {.tables = {{.table = table.name, .status = result.transform([](auto&&) {})}}},
      asked.plan);
  TRY(write(request.ranges, {}));
  TRY(write_bytes(file, result ? result->to_json() : report.json()));
  return report;
}

}  // namespace

Result<maintain::UpdateReport> run_on_spark(const State& project, const RunRequest& asked,
                                            const maintain::UpdateRequest& request,
                                            const std::stop_token& stop) {
  if (!asked.replay.empty() || asked.rebuild) {
    return fail(usage_error(
        "usage",
        fmt::format("{} does not go with --engine spark", asked.rebuild ? "a rebuild" : "--replay"),
        "use the local engine for it"));
  }
  const table::Workspace& workspace = project.workspace;
  const Spark spark = asked.spark.value_or(Spark());
  const auto tables = TRY(workspace.config.chosen_tables(request.tables));
  const lake::Listing listing = TRY(table::list_for(workspace, request.tables));
  maintain::UpdateReport report{.run = request.load.run.empty() ? random_uuid() : request.load.run,
                                .strays = listing.strays,
                                .unlisted = maintain::unlisted_tables(workspace.config, listing)};
  tasks::SparkCommands job({"varve run", spark.master, workspace.config}, stop);

  report.tables.resize(tables.size());
  Commands commands;
  std::vector<size_t> whole;  // These are the tables of those commands.
  for (size_t i = 0; i < tables.size(); ++i) {
    const config::Table& table = *tables[i];
    const auto files = table::raw_files_of(table, listing);
    const auto command = command_for(table.name, project, asked, report.run);
    load::LoadRequest load = request.load_of(table.name, report.run);
    uint32_t ranges = spark.split != 0 ? spark.split : load::ranges_for(table, files);
    if (const std::string_view why = load::obstacle_to_split(table); ranges > 1 && !why.empty()) {
      project.notify(fmt::format("{} is loaded by one task, since {}", table.name.text(), why));
      ranges = 1;
    }
    if (ranges > 1 && table.semantics.mode != config::Mode::Append) {
      load.split = split_on(job, ranges, table.name, command);
      const uint64_t before = workspace.lake->bytes_read();
      LoadReport& done = report.tables[i] = maintain::update_table(workspace, table, files, load);
      if (done.split) done.split->bytes_read += workspace.lake->bytes_read() - before;
    } else {
      commands.push_back(command);
      whole.push_back(i);
    }
  }
  const auto results = TRY(job.run(commands));
  for (size_t i = 0; i < whole.size(); ++i)
    report.tables[whole[i]] = executor_report(tables[whole[i]]->name, results[i]);
  return report;
}

}  // namespace varve::api

varve::Result<varve::RunReport> varve::run_spark_task(const Project& project,
                                                      const RunRequest& request,
                                                      const std::string& run,
                                                      const std::string& terms, std::FILE* file) {
  const api::State& state = project.state();
  return state.call({}, [&]() -> Result<RunReport> {
    if (terms.starts_with(api::kPiece))
      return api::run_piece(state, request, terms.substr(api::kPiece.size()), file);
    api::Loading loading = TRY(api::Loading::begin(state, request, {}));
    loading.request.load.run = run;
    loading.request.load.range_request = terms;
    const auto update = TRY(maintain::update_tables(state.workspace, loading.request));
    RunReport report = api::report_of(state, update, request.plan);
    const bool is_range = update.tables.size() == 1 && !update.tables[0].range_result.empty();
    TRY(api::write_bytes(file, (is_range ? update.tables[0].range_result : report.json()) + "\n"));
    return report;
  });
}
