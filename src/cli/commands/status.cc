#include <ranges>

#include "cli/failures.h"
#include "cli/options.h"
#include "server/serve.h"

namespace varve::cli {
namespace {

Result<Outcome> show_availability(const Project& project, const Arguments& arguments) {
  server::AvailabilityRequest request{.target = arguments.optional("--target")};
  request.from = TRY(arguments.instant("--from"));
  request.to = TRY(arguments.instant("--to"));
  return server::explain_availability(project, request, arguments.printout()).transform(done);
}

Result<Outcome> status(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  if (arguments.has("--availability")) return show_availability(project, arguments);
  std::vector<std::string> fail_on;
  for (const std::string& list : arguments.values("--fail-on")) {
    if (list.empty()) fail_on.emplace_back();
    for (const auto& name : list | std::views::split(','))
      fail_on.emplace_back(std::from_range, name);
  }
  const Health health =
      TRY(explain_status(project, arguments.values("TABLE"), arguments.printout(), fail_on));
  Failures failures;
  for (const Error& error : health.failures) failures.add(error);
  return failures.outcome(health.is_alarming ? Outcome::Partly : Outcome::Done);
}

}  // namespace

Command status_command() {
  std::vector<Option> options = {
      {"TABLE", Option::Many, "SOURCE/TABLE", "The tables to show; all by default"},
      json_option(),
      {"--fail-on", Option::Many, "TROUBLES",
       "Exit 1 for just these, such as refused,overdue,warned"},
      {"--availability", Option::Nothing, "", "Show how much of the time `varve serve` was up"},
      {"--from", Option::One, "TIME", "Availability from this time (default: for 30 days)"},
      {"--to", Option::One, "TIME", "Availability up to this time (default: now)"},
      {"--target", Option::One, "PERCENT", "The availability to hold it against"},
  };
  return {"status",
          "Show how fresh each table is; exit 1 if a delivery is overdue",
          std::move(options),
          {"varve status", "varve status acme/bonds --json",
           "varve status --fail-on refused,overdue", "varve status --availability"},
          status};
}

}  // namespace varve::cli
