#include "cli/spark_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/ingesting.h"
#include "cli/loading.h"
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
                   .faults = json.at("faults"),
                   .files = json.at("files"),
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

LoadReport report_of(const config::TableName& name, const tasks::CommandResult& result) {
  const Error silence{kind_of(result.status), "spark-failed",
                      fmt::format("the executor for {} failed ({}): {}", name.text(), result.status,
                                  trim(result.errors)),
                      "executors need this program's libraries, the lake and the history"};
  LoadReport table = read_json(result.output, [&](const Json& json) {
                       return table_from_json(json.at("tables").at(0), result.status);
                     }).value_or(LoadReport{.status = fail(silence)});
  table.table = name;
  return table;
}

}  // namespace

std::vector<Option> spark_run_options() {
  std::vector<Option> options = engine_options();
  options.push_back(
      {"--part-of", Option::One, "RUN", "Load for this run, as a Spark executor does"});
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
  std::vector<std::vector<std::string>> commands(tables.size());
  std::ranges::transform(tables, commands.begin(), [&](const config::Table* table) {
    return command_for(table->name, arguments, report.run);
  });

  tasks::Stop stop;
  const tasks::StopOnSignal signals(stop);
  const auto results = TRY(tasks::run_on_spark(
      {"varve run", arguments.value("--master"), workspace.config.folder}, commands, stop));
  for (size_t i = 0; i < tables.size(); ++i)
    report.tables.push_back(report_of(tables[i]->name, results[i]));
  return report;
}

Result<Outcome> run_part(const history::Workspace& workspace, const Arguments& arguments,
                         history::RunRequest request) {
  request.load.run = arguments.value("--part-of");
  const history::RunReport report = TRY(history::run(workspace, request));
  print(run_to_json(report, request.load.plan));
  return outcome_of(report);
}

}  // namespace varve::cli
