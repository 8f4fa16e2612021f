#include "cli/loading.h"
#include "cli/options.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<Outcome> pull(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const PullReport pulled =
      TRY(project.pull({arguments.values("TABLE"), arguments.has("--plan")}, with_progress_bar()));
  if (arguments.has("--json")) {
    print(pulled.json());
  } else {
    for (const TablePull& table : pulled.tables) {
      for (const PulledFile& file : table.added) print(printable(file.file));
    }
  }
  describe_pull(pulled, pulled.status());
  return pulled.status().transform(done);
}

}  // namespace

Command pull_command() {
  return {.name = "pull",
          .summary = "Add each source's new and changed files to the lake, and print their names",
          .options = {{"TABLE", Option::Many, "SOURCE/TABLE", "The tables to pull; all by default"},
                      {"--plan", Option::Nothing, "", "Ask the sources, and write nothing"},
                      json_option()},
          .examples = {"varve pull", "varve pull acme/bonds --plan  # see what would be added"},
          .run = pull};
}

}  // namespace varve::cli
