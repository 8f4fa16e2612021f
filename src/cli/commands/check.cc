#include "base/json.h"
#include "base/text.h"
#include "cli/loading.h"
#include "cli/orphans.h"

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

Result<std::string> to_json(const history::RunReport& run, const Orphans& orphans) {
  Json json = TRY(parse_json(run_to_json(run, true)));
  json["orphans"] = {{"count", orphans.count}, {"first", Json::array()}};
  for (const Error& orphan : orphans.first)
    json["orphans"]["first"].push_back(error_to_json(orphan));
  return json_text(json);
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
  if (arguments.has("--json")) print(TRY(to_json(run, orphans)));
  const Outcome outcome = TRY(outcome_of(run));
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
          "Hold the lake against the rules, changing nothing",
          std::move(options),
          {"varve check", "varve check acme/bonds --json"},
          check};
}

}  // namespace varve::cli
