#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/loading.h"
#include "cli/orphans.h"
#include "cli/settings_check.h"
#include "history/upkeep/drop.h"

namespace varve::cli {
namespace {

std::string verdict(const history::RunReport& run, const Orphans& orphans) {
  size_t refused = 0;
  for (const history::LoadReport& table : run.tables) refused += table.refusals.size();
  std::vector<std::string> findings;
  if (!run.strays.empty()) findings.push_back(counted(run.strays.size(), "stray file"));
  if (refused > 0) findings.push_back(counted(refused, "delivery") + " that would be refused");
  if (orphans.count > 0) findings.push_back(counted(orphans.count, "orphan"));
  return findings.empty() ? "the lake keeps the rules" : "found " + join(findings);
}

Result<std::string> to_json(const history::RunReport& run, const Orphans& orphans,
                            const SettingsCheck& settings,
                            std::span<const config::TableName> unlisted) {
  Json json = TRY(parse_json(run_to_json(run, true)));
  json["settings"] = {{"faults", errors_to_json(settings.faults)},
                      {"warnings", errors_to_json(settings.warnings)}};
  json["unlisted_histories"] = Json::array();
  for (const config::TableName& name : unlisted) json["unlisted_histories"].push_back(name.text());
  json["orphans"] = {{"count", orphans.count}, {"first", errors_to_json(orphans.first)}};
  return json_text(json);
}

// A table with something pending has met the faults of its rules already.
Result<Outcome> outcome_with(const history::RunReport& run, const SettingsCheck& settings) {
  Failures failures;
  const Result<Outcome> outcome = outcome_of(run);
  failures.passes(outcome);
  for (const Error& fault : settings.faults) {
    const auto met_it = [&](const history::LoadReport& table) {
      return !table.status && table.status.error().text() == fault.text();
    };
    if (std::ranges::none_of(run.tables, met_it)) failures.add(fault);
  }
  return failures.outcome(outcome.value_or(Outcome::Done));
}

Result<Outcome> check(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  ProgressBar bar(ProgressBar::Unit::Bytes);
  history::RunRequest request = TRY(run_request(arguments, bar));
  request.load.plan = true;
  const history::RunReport run = TRY(history::run(workspace, request));
  bar.clear();

  // Here a stray file is an error, and none is left unlisted.
  for (const Error& stray : run.strays) report(stray);
  describe_run({.tables = run.tables, .unlisted = run.unlisted}, true);
  const Orphans orphans = TRY(find_orphans(workspace, request.tables));
  for (const Error& orphan : orphans.first) report(orphan);
  const SettingsCheck settings = TRY(check_settings(workspace, request.tables));
  for (const Error& warning : settings.warnings) warn(warning);
  std::vector<config::TableName> unlisted;
  if (request.tables.empty()) unlisted = TRY(history::unlisted_histories(workspace));
  for (const config::TableName& name : unlisted) {
    notice(name.text() + " has a history that varve.toml does not use; `varve drop` deletes it");
  }
  if (arguments.has("--json")) print(TRY(to_json(run, orphans, settings, unlisted)));

  const Outcome outcome = TRY(outcome_with(run, settings));
  say(verdict(run, orphans));
  return run.strays.empty() && orphans.count == 0 ? outcome : Outcome::Partly;
}

}  // namespace

Command check_command() {
  std::vector<Option> options = loading_options();
  std::erase_if(options, [](const Option& option) {
    return option.name == "--plan" || option.name == "--reason";
  });
  options.front().help = "The tables to check; all by default";
  return {"check",
          "Hold the lake and the settings against the rules, changing nothing",
          std::move(options),
          {"varve check", "varve check acme/bonds --json"},
          check};
}

}  // namespace varve::cli
