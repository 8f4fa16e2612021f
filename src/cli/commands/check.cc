#include "base/text.h"
#include "cli/loading.h"

namespace varve::cli {
namespace {

std::string verdict(const history::RunReport& run) {
  size_t refused = 0;
  for (const history::LoadReport& table : run.tables) refused += table.refusals.size();
  std::vector<std::string> findings;
  if (!run.strays.empty()) findings.push_back(counted(run.strays.size(), "stray file"));
  if (refused > 0) findings.push_back(counted(refused, "delivery") + " that would be refused");
  return findings.empty() ? "the lake keeps the rules" : "found " + join(findings);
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
  if (arguments.has("--json")) print(run_to_json(run, true));
  const Outcome outcome = TRY(outcome_of(run));
  say(verdict(run));
  return run.strays.empty() ? outcome : Outcome::Partly;
}

}  // namespace

Command check_command() {
  std::vector<Option> options = loading_options();
  std::erase_if(options, [](const Option& option) {
    return option.name == "--plan" || option.name == "--reason";
  });
  options.front().help = "The tables to check; all by default";
  return {"check",
          "Hold the lake against the rules, changing nothing",
          std::move(options),
          {"varve check", "varve check acme/bonds --json"},
          check};
}

}  // namespace varve::cli
