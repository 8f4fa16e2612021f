// The streams' part of the status.
#include <algorithm>

#include "api/explain/status_part.h"
#include "api/print.h"
#include "base/json.h"
#include "ingest/streams/lag.h"

namespace varve::api {

Result<StatusPart> streams_status(const State& project, std::span<const std::string> names) {
  const table::Workspace& workspace = project.workspace;
  Json json = Json::array();
  std::vector<std::vector<std::string>> rows = {{"dataset", "table", "state", "lag"}};
  for (const auto& stream : TRY(ingest::stream_lags(*workspace.history, workspace.clock()))) {
    if (!names.empty() && !std::ranges::contains(names, stream.table)) continue;
    json.push_back({{"dataset", stream.dataset},
                    {"table", stream.table.empty() ? Json() : Json(stream.table)},
                    {"running", stream.running},
                    {"lag_seconds", static_cast<double>(stream.lag) / kSecond}});
    rows.push_back({stream.dataset, stream.table, stream.running ? "running" : "stopped",
                    format_duration(stream.lag)});
  }
  if (json.empty()) return StatusPart();
  return StatusPart{"streams", json_text(json), aligned(std::move(rows))};
}

}  // namespace varve::api
