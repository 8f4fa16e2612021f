#include "history/run.h"

#include "cli/decisions.h"
#include "cli/ingesting.h"
#include "cli/loading.h"
#include "cli/openlineage/announcement.h"
#include "cli/spark_run.h"
#include "cli/watch.h"
#include "history/replay.h"
#include "store/local_store.h"

namespace varve::cli {
namespace {

Result<history::RunReport> replay(const history::Workspace& workspace,
                                  const history::RunRequest& request, const std::string& path) {
  if (request.load.plan || !request.decisions.empty()) {
    return fail(usage_error("usage", "--replay goes with none of --plan, --accept and --withdraw",
                            "replay first, and decide afterwards"));
  }
  const std::string file = TRY(store::locate(path, ".")).url;
  const auto text = store::open_local_store("")->get(file.substr(1));
  if (!text) return fail(usage_error("usage", text.error().text(), "name the file of arrivals"));
  return history::replay(workspace, request, *text, path);
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  ProgressBar bar(ProgressBar::Unit::Bytes);
  history::RunRequest request = TRY(run_request(arguments, bar));
  TRY(add_decisions(arguments, workspace.config, request));
  const bool on_spark = TRY(wants_spark(arguments));
  if (on_spark && arguments.has("--watch"))
    return fail(usage_error("usage", "--watch does not go with --engine spark", "choose one"));
  if (!on_spark && arguments.has("--split"))
    return fail(usage_error("usage", "--split is for Spark", "add --engine spark"));
  if (arguments.has("--watch") || arguments.has("--interval"))
    return watch(arguments, workspace, request, bar);
  if (arguments.has("--part-of")) return run_part(workspace, arguments, std::move(request));

  const history::RunReport report =
      TRY(announced(workspace, "run", request, [&](const history::RunRequest& told) {
        if (on_spark) return run_on_spark(workspace, arguments, told);
        return arguments.has("--replay")
                   ? replay(workspace, told, arguments.path(arguments.value("--replay")))
                   : history::run(workspace, told);
      }));
  bar.clear();
  return conclude(workspace, arguments, report);
}

}  // namespace

Command run_command() {
  std::vector<Option> options = loading_options();
  options.append_range(decision_options());
  options.push_back({"--replay", Option::One, "ARRIVALS.tsv",
                     "Build an empty history as if Varve had run when each file arrived"});
  options.append_range(watch_options());
  options.append_range(spark_run_options());
  return {"run",
          "Bring history up to date with the lake",
          std::move(options),
          {"varve run", "varve run acme/bonds --plan  # see what would happen",
           "varve run --watch  # load files as they arrive",
           "varve run --accept acme/bonds@2024-03-01 --reason 'the fund closed'",
           "varve run --withdraw acme/bonds@2024-03-02 --reason 'a test file'"},
          run};
}

}  // namespace varve::cli
