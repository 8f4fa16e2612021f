#include <fmt/format.h>

#include "cli/failures.h"
#include "cli/json.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Json show(const Verification& verified) {
  Json damage = Json::array();
  for (const auto& [error, mended] : verified.damage) {
    mended ? notice("mended " + error.text()) : report(error);
    damage.push_back(json_of(error));
    damage.back()["mended"] = mended;
  }
  say(fmt::format("{}{}: {} ({}, {}, {})", verified.table,
                  verified.is_primary ? "" : " in " + verified.history,
                  verified.is_whole ? "ok" : "damaged", counted(verified.commits, "commit"),
                  counted(verified.files, "file"), format_bytes(verified.bytes)));
  return {{"table", verified.table}, {"history", verified.history},
          {"ok", verified.is_whole}, {"commits", verified.commits},
          {"files", verified.files}, {"bytes", verified.bytes},
          {"damage", damage}};
}

Result<Outcome> run(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const VerifyRequest request{arguments.values("TABLE"), arguments.has("--replicas"),
                              arguments.has("--repair")};
  Failures failures;
  Outcome outcome = Outcome::Done;
  Json summary = Json::array();
  for (const Result<Verification>& verified : TRY(project.verify(request, with_progress_bar()))) {
    if (!failures.passes(verified)) continue;
    summary.push_back(show(*verified));
    if (!verified->is_whole) outcome = Outcome::Partly;
  }
  if (arguments.has("--json")) print_json({{"tables", summary}});
  return failures.outcome(outcome);
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Check the log, every data file's checksum, and that no periods overlap",
          {tables_option(),
           {"--repair", Option::Nothing, "", "Mend what is damaged from a replica"},
           {"--replicas", Option::Nothing, "", "Check the replicas too"},
           json_option()},
          {"varve verify", "varve verify acme-bonds/bond-a --repair"},
          run};
}

}  // namespace varve::cli
