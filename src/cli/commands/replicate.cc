#include "history/upkeep/replicate.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/replication.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<const history::Replica*> replica_at(const history::Workspace& workspace,
                                           const Arguments& arguments) {
  const std::string url =
      TRY(store::locate(arguments.value("--restore-from"), arguments.folder)).url;
  std::vector<std::string> urls;
  for (const history::Replica& replica : workspace.replicas) {
    if (replica.location.url == url) return &replica;
    urls.push_back(replica.location.url);
  }
  return fail(usage_error("unknown-replica", in_quotes(url) + " is not a replica in varve.toml",
                          "give one of " + join(urls)));
}

std::vector<Replicated> restore_tables(const history::Workspace& workspace,
                                       std::span<const config::Table* const> tables,
                                       const history::Replica& replica) {
  std::vector<Replicated> all;
  for (const config::Table* table : tables) {
    all.push_back(
        {table->name, replica.location.url, history::restore(workspace, *table, replica)});
    if (const auto& copied = all.back().copied) {
      say(fmt::format("{}: restored {}", table->name.text(), describe(*copied)));
    }
  }
  return all;
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const auto tables = TRY(chosen_tables(workspace.config, arguments));
  if (workspace.replicas.empty()) {
    return fail(usage_error("no-replicas", "varve.toml has no replicas",
                            "add a [[replicas]] section with `url` and `region`"));
  }
  const bool restoring = arguments.has("--restore-from");
  const std::vector<Replicated> all =
      restoring ? restore_tables(workspace, tables, *TRY(replica_at(workspace, arguments)))
                : TRY(replicate_tables(workspace, arguments.values("TABLE")));
  Failures failures;
  Json summary = Json::array();
  for (const auto& [table, replica, copied] : all) {
    const history::Copied counts = copied.value_or(history::Copied());
    summary.push_back({{"table", table.text()},
                       {"replica", replica},
                       {"commits", counts.commits},
                       {"files", counts.files},
                       {"bytes", counts.bytes},
                       {"error", copied ? Json() : error_to_json(copied.error())}});
    if (!copied) failures.add(copied.error());
  }
  if (arguments.has("--json")) print(json_text({{"copies", summary}}));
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
