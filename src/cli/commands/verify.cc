#include "history/upkeep/verify.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/terminal.h"
#include "history/upkeep/replicate.h"
#include "history/upkeep/residency.h"

namespace varve::cli {
namespace {

// A copy that is too damaged to be found is looked for under the table's own name.
config::TableName folder_in(const std::shared_ptr<store::ObjectStore>& history,
                            const config::Table& table) {
  if (table.continues.empty()) return table.name;
  const auto found = history::Table::find(history, table);
  return found ? found->folder() : table.name;
}

// The primary, and with --replicas each replica, each with all the other copies to mend it from.
std::vector<history::Verification> jobs_for(const history::Workspace& workspace,
                                            const config::Table& table,
                                            const Arguments& arguments) {
  std::vector copies = {workspace.history};
  for (const history::Replica* replica : history::replicas_for(workspace, table))
    copies.push_back(replica->history);
  std::vector<history::Verification> jobs;
  for (size_t i = 0; i < (arguments.has("--replicas") ? copies.size() : 1); ++i) {
    jobs.push_back(
        {copies[i], folder_in(copies[i], table), copies, i == 0, arguments.has("--repair")});
    std::erase(jobs.back().others, copies[i]);
  }
  return jobs;
}

Json show(const history::Verification& job, const history::Verified& verified) {
  Json damage = Json::array();
  for (auto [error, mended] : verified.damage) {
    if (job.repair && !mended) {
      error.hint =
          "no replica in reach has it whole: restore it from a backup, or load the lake into a new "
          "history";
    }
    mended ? notice("mended " + error.text()) : report(error);
    damage.push_back(error_to_json(error));
    damage.back()["mended"] = mended;
  }
  say(fmt::format("{}{}: {} ({}, {}, {})", job.name.text(),
                  job.primary ? "" : " in " + job.history->url(""),
                  verified.whole() ? "ok" : "damaged", counted(verified.commits, "commit"),
                  counted(verified.files, "file"), format_bytes(verified.bytes)));
  return {{"table", job.name.text()}, {"history", job.history->url("")},
          {"ok", verified.whole()},   {"commits", verified.commits},
          {"files", verified.files},  {"bytes", verified.bytes},
          {"damage", damage}};
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  Failures failures;
  Outcome outcome = Outcome::Done;
  Json summary = Json::array();
  for (const config::Table* table : TRY(chosen_tables(workspace.config, arguments))) {
    const Status allowed = arguments.has("--repair")
                               ? history::check_residency(workspace, *table)
                               : history::check_caller(workspace.config, *table);
    if (!failures.passes(allowed)) continue;
    for (const history::Verification& job : jobs_for(workspace, *table, arguments)) {
      const auto verified = history::verify(job);
      if (!failures.passes(verified)) continue;
      summary.push_back(show(job, *verified));
      if (!verified->whole()) outcome = Outcome::Partly;
    }
  }
  if (arguments.has("--json")) print(json_text({{"tables", summary}}));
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
