// The replicas' part of the status.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/explain/status_part.h"
#include "api/print.h"
#include "base/json.h"
#include "base/text.h"
#include "replica/replicate.h"

namespace varve::api {
namespace {

std::string lag_text(const Result<replica::Lag>& lag, Instant now) {
  if (!lag) return "unknown: " + lag.error().text();
  if (!lag->since) return "none";
  return fmt::format("{} behind: {} and {} ({}) at risk",
                     format_duration(std::max<Duration>(now - *lag->since, 0)),
                     counted(lag->commits, "commit"), counted(lag->raw_files, "raw file"),
                     format_bytes(lag->raw_bytes));
}

Json lag_json(const config::Table& table, const store::Location& replica,
              const Result<replica::Lag>& lag) {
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

Result<StatusPart> replicas_status(const State& project, std::span<const std::string> names) {
  const table::Workspace& workspace = project.workspace;
  if (workspace.replicas.empty()) return StatusPart();
  const lake::Listing listing = TRY(table::list_for(workspace, names));
  StatusPart part{.name = "replicas"};
  Json json = Json::array();
  std::vector<std::vector<std::string>> rows = {{"table", "replica", "region", "lag"}};
  std::map<const table::Replica*, Error> down;  // These are not worth waiting for again.
  for (const config::Table* settings : TRY(workspace.config.chosen_tables(names))) {
    const auto table = TRY(table::Table::find(workspace.history, *settings));
    const std::vector<lake::File> raw = table::raw_files_of(*settings, listing);
    for (const table::Replica* replica : replica::replicas_for(workspace, *settings)) {
      Result<replica::Lag> lag =
          down.contains(replica) ? fail(down[replica]) : replica::replica_lag(table, raw, *replica);
      if (!lag && lag.error().kind == ErrorKind::Transient) down[replica] = lag.error();
      if (!lag) lag = fail(project.concealed(lag.error()));
      part.alarming |= !lag;
      if (!lag || lag->since) part.troubles.insert(config::event::kReplicaBehind);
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

}  // namespace varve::api
