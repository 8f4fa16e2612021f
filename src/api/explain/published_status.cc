// The published tables' part of the status.
#include "api/explain/status_part.h"
#include "api/keep/publishing.h"
#include "api/print.h"
#include "base/json.h"

namespace varve::api {
namespace {

std::string state_text(const Result<publish::Standing>& standing) {
  if (!standing) return "unknown: " + standing.error().text();
  if (standing->is_current) return "up to date";
  return standing->as_of ? "behind: it has the load of " + format_instant(*standing->as_of)
                         : "behind: it has nothing yet";
}

}  // namespace

Result<StatusPart> published_status(const State& project, std::span<const std::string> names) {
  const auto places = publications_of(project.workspace.config, names);
  if (places.empty()) return StatusPart();
  StatusPart part{.name = "published"};
  Json json = Json::array();
  std::vector<std::vector<std::string>> rows = {{"table", "published at", "view", "state"}};
  for (const config::Publish* listed : places) {
    const Result<publish::Standing> standing = standing_of(project.workspace, *listed);
    const bool is_behind = !standing || !standing->is_current;
    part.alarming |= !standing;
    if (is_behind) part.troubles.insert(config::event::kPublishBehind);
    json.push_back({{"table", listed->table.text()},
                    {"url", listed->place.url},
                    {"view", listed->view},
                    {"behind", is_behind},
                    {"system_time",
                     standing && standing->as_of ? Json(format_instant(*standing->as_of)) : Json()},
                    {"error", standing ? Json() : error_to_json(standing.error())}});
    rows.push_back({listed->table.text(), listed->place.url, listed->view, state_text(standing)});
  }
  part.json = json_text(json);
  part.lines = aligned(std::move(rows));
  return part;
}

}  // namespace varve::api
