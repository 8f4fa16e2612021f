#include <algorithm>

#include "cli/failures.h"
#include "cli/json.h"
#include "cli/loading.h"

namespace varve::cli {
namespace {

std::string verdict(const CheckReport& found) {
  size_t refused = 0;
  for (const TableReport& table : found.plan.tables) refused += table.refusals.size();
  std::vector<std::string> findings;
  if (!found.plan.strays.empty())
    findings.push_back(counted(found.plan.strays.size(), "stray file"));
  if (refused > 0) findings.push_back(counted(refused, "delivery") + " that would be refused");
  if (found.orphans > 0) findings.push_back(counted(found.orphans, "orphan"));
  return findings.empty() ? "the lake keeps the rules" : "found " + joined(findings);
}

Json to_json(const CheckReport& found) {
  Json json = Json::parse(found.plan.json());
  json["settings"] = {{"faults", json_of(found.faults)}, {"warnings", json_of(found.warnings)}};
  json["unlisted_histories"] = found.unlisted_histories;
  json["orphans"] = {{"count", found.orphans}, {"first", json_of(found.first_orphans)}};
  return json;
}

// A table with something pending has met the faults of its rules already.
Result<Outcome> outcome_with_faults(const CheckReport& found) {
  Failures failures;
  const Result<Outcome> outcome = outcome_of(found.plan);
  failures.passes(outcome);
  for (const Error& fault : found.faults) {
    const auto met_it = [&](const TableReport& table) {
      return !table.status && table.status.error().text() == fault.text();
    };
    if (std::ranges::none_of(found.plan.tables, met_it)) failures.add(fault);
  }
  return failures.outcome(outcome.value_or(Outcome::Done));
}

Result<Outcome> check(const Arguments& arguments) {
  const Project project = TRY(open_for_loading(arguments));
  const CheckReport found = TRY(project.check(arguments.values("TABLE"), with_progress_bar()));

  // Here a stray file is an error, and none is left unlisted.
  std::ranges::for_each(found.plan.strays, report);
  describe_run({.plan = true, .tables = found.plan.tables, .unlisted = found.plan.unlisted});
  std::ranges::for_each(found.first_orphans, report);
  std::ranges::for_each(found.warnings, warn);
  for (const std::string& name : found.unlisted_histories)
    notice(name + " has a history that varve.toml does not use; `varve drop` deletes it");
  if (arguments.has("--json")) print_json(to_json(found));

  const Outcome outcome = TRY(outcome_with_faults(found));
  say(verdict(found));
  return found.plan.strays.empty() && found.orphans == 0 ? outcome : Outcome::Partly;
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
