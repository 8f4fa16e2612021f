#include "cli/replicas_status.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "history/upkeep/replicate.h"

namespace varve::cli {
namespace {

std::string lag_text(const Result<history::Lag>& lag, Instant now) {
  if (!lag) return "unknown: " + lag.error().text();
  if (!lag->since) return "none";
  return fmt::format("{} behind: {} and {} ({}) at risk",
                     format_duration(std::max<Duration>(now - *lag->since, 0)),
                     counted(lag->commits, "commit"), counted(lag->raw_files, "raw file"),
                     format_bytes(lag->raw_bytes));
}

Json lag_json(const config::Table& table, const store::Location& replica,
              const Result<history::Lag>& lag) {
  Json json = {{"table", table.name.text()}, {"url", replica.url}, {"region", replica.region}};
  json["error"] = lag ? Json() : error_to_json(lag.error());
  if (!lag) return json;
  json["commits"] = lag->commits;
  json["raw_files"] = lag->raw_files;
  json["raw_bytes"] = lag->raw_bytes;
  json["behind_since"] = lag->since ? Json(format_instant(*lag->since)) : Json();
  return json;
}

}  // namespace

Result<StatusPart> replicas_status(const history::Workspace& workspace,
                                   const Arguments& arguments) {
  if (workspace.replicas.empty()) return StatusPart();
  const lake::Listing listing = TRY(history::list_for(workspace, arguments.values("TABLE")));
  StatusPart part{.name = "replicas"};
  Json json = Json::array();
  std::vector<std::vector<std::string>> rows = {{"table", "replica", "region", "lag"}};
  std::map<const history::Replica*, Error> down;  // Not worth waiting for again.
  for (const config::Table* settings : TRY(chosen_tables(workspace.config, arguments))) {
    const auto table = TRY(history::Table::find(workspace.history, *settings));
    const std::vector<lake::File> raw = history::raw_files_of(*settings, listing);
    for (const history::Replica* replica : history::replicas_for(workspace, *settings)) {
      const Result<history::Lag> lag =
          down.contains(replica) ? fail(down[replica]) : history::replica_lag(table, raw, *replica);
      if (!lag && lag.error().kind == ErrorKind::Transient) down[replica] = lag.error();
      part.alarming |= !lag;
      const store::Location& place = replica->location;
      json.push_back(lag_json(*settings, place, lag));
      rows.push_back(
          {settings->name.text(), place.url, place.region, lag_text(lag, workspace.clock())});
    }
  }
  part.json = json_text(json);
  part.lines = aligned(std::move(rows));
  return part;
}

}  // namespace varve::cli
