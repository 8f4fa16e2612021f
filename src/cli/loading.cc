#include "cli/loading.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/replication.h"

namespace varve::cli {
namespace {

using history::LoadReport;

constexpr size_t kMaxListed = 20;
constexpr uint64_t kLeastMemory = uint64_t{128} << 20;

std::string summary_of(const LoadReport& table, bool plan) {
  std::vector<std::string> clauses;
  if (table.deliveries > 0) {
    clauses.push_back((plan ? "would load " : "loaded ") + counted(table.deliveries, "delivery"));
    if (table.corrections > 0) clauses.back() += fmt::format(" ({} corrected)", table.corrections);
  }
  if (table.withdrawn > 0) {
    clauses.push_back((plan ? "would withdraw " : "withdrew ") +
                      counted(table.withdrawn, "delivery"));
  }
  if (!clauses.empty()) {
    clauses.push_back(
        fmt::format("{} inserted, {} updated, {} deleted", format_count(table.counts.inserted),
                    format_count(table.counts.updated), format_count(table.counts.deleted)));
  }
  for (const std::string& alteration : table.alterations)
    clauses.push_back((plan ? "planned: " : "") + alteration);
  if (table.skipped > 0) clauses.push_back(counted(table.skipped, "row") + " skipped");
  if (table.erased > 0) clauses.push_back(counted(table.erased, "erased record") + " held back");
  if (table.faults > 0) clauses.push_back(counted(table.faults, "fault") + " in varve.errors");
  if (!table.refusals.empty())
    clauses.push_back(counted(table.refusals.size(), "delivery") + " refused");
  if (!table.status) clauses.emplace_back("failed");
  if (clauses.empty() && table.system_time) clauses.emplace_back("recorded the decision");
  return join(clauses, "; ");
}

Json table_to_json(const LoadReport& table) {
  Json refused = Json::array();
  for (const history::Refusal& refusal : table.refusals) {
    refused.push_back(error_to_json(refusal.error));
    refused.back()["delivery"] = format_moment(refusal.delivery);
  }
  return {{"table", table.table.text()},
          {"system_time", table.system_time ? Json(format_instant(*table.system_time)) : Json()},
          {"deliveries", table.deliveries},
          {"corrections", table.corrections},
          {"withdrawn", table.withdrawn},
          {"inserted", table.counts.inserted},
          {"updated", table.counts.updated},
          {"deleted", table.counts.deleted},
          {"skipped", table.skipped},
          {"erased", table.erased},
          {"faults", table.faults},
          {"files", table.files},
          {"alterations", table.alterations},
          {"refused", std::move(refused)},
          {"warnings", errors_to_json(table.warnings)},
          {"notices", table.notices},
          {"error", table.status ? Json() : error_to_json(table.status.error())}};
}

}  // namespace

std::vector<Option> loading_options() {
  return {
      {"TABLE", Option::Many, "SOURCE/TABLE", "The tables to load; all by default"},
      {"--plan", Option::Nothing, "", "Read and check everything, and write nothing"},
      {"--reason", Option::One, "TEXT", "Why, for the record in varve.commits"},
      {"--memory-limit", Option::One, "SIZE", "Spill to $TMPDIR to stay near this, such as 512MB"},
      json_option()};
}

Result<history::RunRequest> run_request(const Arguments& arguments, ProgressBar& bar) {
  history::RunRequest request{.tables = arguments.values("TABLE")};
  request.load.plan = arguments.has("--plan");
  request.load.reason = arguments.value("--reason");
  if (arguments.has("--memory-limit")) {
    const std::string size = arguments.value("--memory-limit");
    const uint64_t bytes = parse_bytes(size).value_or(0);
    if (bytes < kLeastMemory) {
      return fail(usage_error("usage", "--memory-limit cannot be " + in_quotes(size),
                              "give a size of 128MB or more, such as 512MB or 4GB"));
    }
    TRY(limit_memory(bytes));
    // Only large arrays spill, and the rows of many small deliveries are in small ones.
    request.load.batch_bytes = std::min(request.load.batch_bytes, bytes / 4);
  } else {
    reuse_freed_memory();
  }
  request.load.progress = [&bar](const config::TableName& table, uint64_t done, uint64_t total) {
    bar.show(table.text(), done, total);
  };
  return request;
}

void describe_run(const history::RunReport& report, bool plan, bool quiet) {
  for (size_t i = 0; i < report.strays.size() && i < kMaxListed && !quiet; ++i)
    warn(report.strays[i]);
  if (report.strays.size() > kMaxListed && !quiet) {
    notice(counted(report.strays.size() - kMaxListed, "more stray file") +
           "; `varve check` lists all");
  }
  for (size_t i = 0; i < report.unlisted.size() && i < kMaxListed && !quiet; ++i) {
    notice(report.unlisted[i] + " is in the lake but not in varve.toml");
  }
  if (report.unlisted.size() > kMaxListed && !quiet) {
    notice("so are " + counted(report.unlisted.size() - kMaxListed, "more table"));
  }
  const Status gravest = report.status();
  for (const LoadReport& table : report.tables) {
    for (const Error& warning : table.warnings) warn(warning);
    for (const std::string& line : table.notices) notice(line);
    for (const history::Refusal& refusal : table.refusals) cli::report(refusal.error);
    if (!table.status && table.status.error().text() != gravest.error().text())
      cli::report(table.status.error());
  }
  for (const LoadReport& table : report.tables) {
    const std::string summary = summary_of(table, plan);
    if (!summary.empty() || !quiet)
      say(table.table.text() + ": " + (summary.empty() ? "up to date" : summary));
  }
}

std::string run_to_json(const history::RunReport& report, bool plan) {
  Json tables = Json::array();
  for (const LoadReport& table : report.tables) tables.push_back(table_to_json(table));
  return json_text({{"run", report.run},
                    {"plan", plan},
                    {"tables", std::move(tables)},
                    {"strays", errors_to_json(report.strays)},
                    {"unlisted", report.unlisted}});
}

Result<Outcome> outcome_of(const history::RunReport& report) {
  TRY(report.status());
  return report.has_refusals() ? Outcome::Partly : Outcome::Done;
}

Result<Outcome> conclude(const history::Workspace& workspace, const Arguments& arguments,
                         const history::RunReport& report) {
  describe_run(report, arguments.has("--plan"));
  if (!arguments.has("--plan")) replicate_after_run(workspace, arguments.values("TABLE"));
  if (arguments.has("--json")) print(run_to_json(report, arguments.has("--plan")));
  return outcome_of(report);
}

}  // namespace varve::cli
