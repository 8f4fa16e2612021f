#include "cli/spark_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/ingesting.h"
#include "cli/loading.h"
#include "history/load/split.h"
#include "history/upkeep/raw_files.h"
#include "tasks/spark.h"

namespace varve::cli {
namespace {

using history::LoadReport;

std::vector<std::string> command_for(const config::TableName& table, const Arguments& arguments,
                                     const std::string& run) {
  std::vector<std::string> command = {"run", "--part-of=" + run};
  if (arguments.has("--plan")) command.emplace_back("--plan");
  for (const std::string option : {"--reason", "--memory-limit", "--accept", "--withdraw"}) {
    const bool is_decision = option == "--accept" || option == "--withdraw";
    for (const std::string& value : arguments.values(option)) {
      if (!is_decision || value.substr(0, value.rfind('@')) == table.text())
        command.push_back(fmt::format("{}={}", option, value));
    }
  }
  command.push_back(table.text());
  return command;
}

ErrorKind kind_of(int exit_status) {
  if (exit_status == 1) return ErrorKind::Data;
  return exit_status == 2 ? ErrorKind::Usage : ErrorKind::Storage;
}

// The reverse of run_to_json, for one table.
LoadReport table_from_json(const Json& json, int exit_status) {
  LoadReport table{.deliveries = json.at("deliveries"),
                   .corrections = json.at("corrections"),
                   .withdrawn = json.at("withdrawn"),
                   .counts = {.inserted = json.at("inserted"),
                              .updated = json.at("updated"),
                              .deleted = json.at("deleted")},
                   .skipped = json.at("skipped"),
                   .erased = json.at("erased"),
                   .faults = json.at("faults"),
                   .files = json.at("files"),
                   .alterations = json.at("alterations"),
                   .notices = json.at("notices")};
  if (const Json& time = json.at("system_time"); time.is_string())
    table.system_time = parse_instant(time.get<std::string>());
  for (const Json& refused : json.at("refused")) {
    history::Refusal& refusal = table.refusals.emplace_back();
    refusal.delivery = parse_instant(refused.at("delivery").get<std::string>()).value_or(0);
    refusal.error = error_from_json(refused, ErrorKind::Data);
  }
  for (const Json& warning : json.at("warnings"))
    table.warnings.push_back(error_from_json(warning, ErrorKind::Data));
  if (!json.at("error").is_null())
    table.status = fail(error_from_json(json.at("error"), kind_of(exit_status)));
  return table;
}

Error executor_failed(const config::TableName& name, const tasks::CommandResult& result) {
  return {kind_of(result.status), "spark-failed",
          fmt::format("the executor for {} failed ({}): {}", name.text(), result.status,
                      trim(result.errors)),
          "executors need this program's libraries, the lake and the history"};
}

LoadReport report_of(const config::TableName& name, const tasks::CommandResult& result) {
  LoadReport table = read_json(result.output, [&](const Json& json) {
                       return table_from_json(json.at("tables").at(0), result.status);
                     }).value_or(LoadReport{.status = fail(executor_failed(name, result))});
  table.table = name;
  return table;
}

// 0 if the option is not given.
Result<uint32_t> ranges_asked(const Arguments& arguments) {
  constexpr int64_t kMost = 4096;
  if (!arguments.has("--split")) return 0;
  const int64_t ranges = parse_integer(arguments.value("--split")).value_or(0);
  if (ranges >= 1 && ranges <= kMost) return ranges;
  return fail(usage_error("usage", "--split cannot be " + in_quotes(arguments.value("--split")),
                          fmt::format("give a number of tasks, from 1 to {}", kMost)));
}

using Commands = std::vector<std::vector<std::string>>;
using RunCommands = std::function<Result<std::vector<tasks::CommandResult>>(const Commands&)>;

Result<std::vector<std::string>> run_ranges(const RunCommands& run, const config::TableName& table,
                                            const std::vector<std::string>& command,
                                            std::span<const std::string> all_terms) {
  Commands commands;
  for (const std::string& terms : all_terms)
    commands.emplace_back(command).push_back("--terms=" + terms);
  std::vector<std::string> findings;
  for (const tasks::CommandResult& result : TRY(run(commands))) {
    if (result.status == 0) {
      findings.push_back(result.output);
      continue;
    }
    Error error = report_of(table, result).status.error_or(executor_failed(table, result));
    if (error.code == "commit-conflict") error.kind = ErrorKind::Conflict;
    return fail(std::move(error));
  }
  return findings;
}

}  // namespace

std::vector<Option> spark_run_options() {
  std::vector<Option> options = engine_options();
  options.insert(
      options.end(),
      {{"--split", Option::One, "N", "On Spark, share a snapshot table's keys among N tasks"},
       {"--part-of", Option::One, "RUN", "For Spark's executors: load for this run"},
       {"--terms", Option::One, "JSON", "For Spark's executors: prepare one range of keys"}});
  return options;
}

Result<history::RunReport> run_on_spark(const history::Workspace& workspace,
                                        const Arguments& arguments,
                                        const history::RunRequest& request) {
  if (arguments.has("--replay")) {
    return fail(usage_error("usage", "--replay does not go with --engine spark",
                            "replay with the local engine"));
  }
  const auto tables = TRY(history::chosen_tables(workspace.config, request.tables));
  const lake::Listing listing = TRY(history::list_for(workspace, request.tables));
  history::RunReport report{.run = request.load.run.empty() ? random_uuid() : request.load.run,
                            .strays = listing.strays,
                            .unlisted = history::unlisted_tables(workspace.config, listing)};
  tasks::Stop stop;
  const tasks::StopOnSignal signals(stop);
  const RunCommands run = [&](const Commands& commands) {
    return tasks::run_on_spark({"varve run", arguments.value("--master"), workspace.config.folder},
                               commands, stop);
  };

  const uint32_t asked = TRY(ranges_asked(arguments));
  report.tables.resize(tables.size());
  Commands commands;
  std::vector<size_t> whole;  // The tables of those commands.
  for (size_t i = 0; i < tables.size(); ++i) {
    const config::Table& table = *tables[i];
    const auto files = history::raw_files_of(table, listing);
    const auto command = command_for(table.name, arguments, report.run);
    history::LoadRequest load = request.load_of(table.name, report.run);
    if (table.meaning.mode == config::Mode::Snapshot) {
      load.split = {asked != 0 ? asked : history::ranges_for(table, files),
                    std::bind_front(run_ranges, run, table.name, command)};
    }
    if (load.split.ranges > 1) {
      report.tables[i] = history::load_table(workspace, table, files, load);
    } else {
      commands.push_back(command);
      whole.push_back(i);
    }
  }
  const auto results = TRY(run(commands));
  for (size_t i = 0; i < whole.size(); ++i)
    report.tables[whole[i]] = report_of(tables[whole[i]]->name, results[i]);
  return report;
}

Result<Outcome> run_part(const history::Workspace& workspace, const Arguments& arguments,
                         history::RunRequest request) {
  request.load.run = arguments.value("--part-of");
  request.load.terms = arguments.value("--terms");
  const history::RunReport report = TRY(history::run(workspace, request));
  const bool has_findings = report.tables.size() == 1 && !report.tables[0].findings.empty();
  print(has_findings ? report.tables[0].findings : run_to_json(report, request.load.plan));
  return outcome_of(report);
}

}  // namespace varve::cli
