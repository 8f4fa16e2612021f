#include "cli/failures.h"
#include "cli/json.h"
#include "cli/loading.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> run(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const bool restoring = arguments.has("--restore-from");
  const ReplicateRequest request{arguments.values("TABLE"), arguments.value("--restore-from")};
  if (restoring && request.restore_from.empty())
    return fail(usage_error("bad-location", "--restore-from is empty", "give a replica's URL"));
  const std::vector<ReplicaCopy> copies = TRY(project.replicate(request, with_progress_bar()));
  if (!restoring) describe_copies(copies);
  Failures failures;
  Json summary = Json::array();
  for (const ReplicaCopy& copy : copies) {
    if (failures.passes(copy.status) && restoring) say(copy.table + ": restored " + size_of(copy));
    summary.push_back({{"table", copy.table},
                       {"replica", copy.replica},
                       {"commits", copy.commits},
                       {"files", copy.files},
                       {"bytes", copy.bytes},
                       {"error", json_of(copy.status)}});
  }
  if (arguments.has("--json")) print_json({{"copies", summary}});
  const Outcome outcome = TRY(failures.outcome());
  if (!restoring) say("The replicas are up to date.");
  return outcome;
}

}  // namespace

Command replicate_command() {
  return {"replicate",
          "Copy history and raw files to the replicas, or restore from one",
          {tables_option(),
           {"--restore-from", Option::One, "URL", "Copy what the primary lacks from this replica"},
           json_option()},
          {"varve replicate", "varve replicate --restore-from s3://acme-dr/varve"},
          run};
}

}  // namespace varve::cli
