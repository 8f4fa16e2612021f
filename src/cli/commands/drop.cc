#include "history/upkeep/drop.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<history::Dropping> read_job(const Arguments& arguments) {
  const auto table = config::TableName::parse(arguments.value("TABLE"));
  if (!table) {
    return fail(
        usage_error("unknown-table", in_quotes(arguments.value("TABLE")) + " is not a table's name",
                    "name it as source/table; `varve check` lists those that can be dropped"));
  }
  history::Dropping job{*table, arguments.value("--reason"), arguments.has("--plan")};
  if (job.plan || !trim(job.reason).empty()) return job;
  return fail(usage_error("usage", "dropping a history needs a reason",
                          "give --reason; or --plan, to see what would be deleted"));
}

Json to_json(const history::Dropping& job, const history::Dropped& dropped) {
  Json json = {{"plan", job.plan},
               {"table", job.table.text()},
               {"reason", job.reason},
               {"copies", Json::array()},
               {"unfinished", errors_to_json(dropped.unfinished)}};
  for (const auto& [url, files, bytes] : dropped.copies)
    json["copies"].push_back({{"url", url}, {"files", files}, {"bytes", bytes}});
  return json;
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const history::Dropping job = TRY(read_job(arguments));
  const history::Dropped dropped = TRY(history::drop(workspace, job));
  for (const auto& [url, files, bytes] : dropped.copies) {
    say(fmt::format("{} {} ({}, {})", job.plan ? "would delete" : "deleted", url,
                    counted(files, "file"), format_bytes(bytes)));
  }
  notice("its raw files, archives and published copies stay where they are");
  if (arguments.has("--json")) print(json_text(to_json(job, dropped)));
  Failures failures;
  for (Error error : dropped.unfinished) {
    error.message += "; drop it again to finish";
    failures.add(std::move(error));
  }
  return failures.outcome();
}

}  // namespace

Command drop_command() {
  return {"drop",
          "Delete a history that varve.toml no longer lists, from the replicas too",
          {{"TABLE", Option::One, "", "The history, as source/table", true},
           {"--reason", Option::One, "TEXT", "Why; kept under _dropped/ in the history"},
           plan_option(),
           json_option()},
          {"varve drop acme/old-bonds --plan",
           "varve drop acme/old-bonds --reason 'the contract ended'"},
          run};
}

}  // namespace varve::cli
