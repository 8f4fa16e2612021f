#include "cli/options.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<Outcome> run(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const std::string dataset = arguments.value("DATASET");
  if (arguments.has("--errors"))
    return print_error_records(project, dataset, stdout).transform(done);
  const std::vector<std::string> totals =
      TRY(explain_tasks(project, dataset, arguments.value("--state"), arguments.printout()));
  for (const std::string& line : totals) say(line);
  if (totals.empty()) notice("no dataset has been ingested yet");
  return Outcome::Done;
}

}  // namespace

Command tasks_command() {
  return {"tasks",
          "Show the tasks of datasets, and their error records",
          {{"DATASET", Option::One, "DATASET", "A dataset's name, or its file; all by default"},
           {"--state", Option::One, "STATE", "Only PENDING, RUNNING, COMPLETED or ERRORED tasks"},
           {"--errors", Option::Nothing, "", "Print the error records instead, as JSON lines"},
           json_option()},
          {"varve tasks", "varve tasks NovemberLogs --state errored",
           "varve tasks NovemberLogs --errors"},
          run};
}

}  // namespace varve::cli
