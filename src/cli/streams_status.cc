#include "cli/streams_status.h"

#include <algorithm>

#include "base/json.h"
#include "ingest/streams/lag.h"

namespace varve::cli {

Result<StatusPart> streams_status(const history::Workspace& workspace, const Arguments& arguments) {
  const std::vector<std::string> tables = arguments.values("TABLE");
  Json json = Json::array();
  std::vector<std::vector<std::string>> rows = {{"dataset", "table", "state", "lag"}};
  for (const auto& stream : TRY(ingest::stream_lags(*workspace.history, workspace.clock()))) {
    if (!tables.empty() && !std::ranges::contains(tables, stream.table)) continue;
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

}  // namespace varve::cli
