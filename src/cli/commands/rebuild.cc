#include "cli/loading.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<Outcome> rebuild(const Arguments& arguments) {
  const Project project = TRY(open_for_loading(arguments));
  RunRequest request = TRY(run_request(arguments));
  request.rebuild = true;
  return conclude(arguments, TRY(project.run(request, with_progress_bar())));
}

}  // namespace

Command rebuild_command() {
  std::vector<Option> options = loading_options();
  options.append_range(decision_options());
  return {"rebuild",
          "Read the lake again under changed settings, keeping what was believed before",
          std::move(options),
          {"varve rebuild acme/bonds --reason 'price is a decimal'", "varve rebuild --plan"},
          rebuild};
}

}  // namespace varve::cli
