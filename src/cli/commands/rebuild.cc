#include "cli/decisions.h"
#include "cli/loading.h"
#include "cli/openlineage/announcement.h"

namespace varve::cli {
namespace {

Result<Outcome> rebuild(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  ProgressBar bar(ProgressBar::Unit::Bytes);
  history::RunRequest request = TRY(run_request(arguments, bar));
  request.load.decisions.rebuild = true;
  TRY(add_decisions(arguments, workspace.config, request));
  const history::RunReport report =
      TRY(announced(workspace, "rebuild", request,
                    [&](const auto& told) { return history::run(workspace, told); }));
  bar.clear();
  return conclude(workspace, arguments, report);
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
