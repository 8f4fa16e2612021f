#include "replica/residency.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "config/replicas.h"

namespace varve::replica {
namespace {

Status require(const config::Table& table, const std::string& what, const std::string& region,
               std::string hint) {
  if (allows_region(table, region)) return {};
  return fail(usage_error(
      "residency",
      fmt::format("{} must stay in {}, and {}", table.name.text(), join(table.regions, " or "),
                  region.empty() ? fmt::format("the region of {} is unknown", what)
                                 : fmt::format("{} is in {}", what, region)),
      std::move(hint)));
}

}  // namespace

std::string caller_region(const config::Config& config) {
  for (const char* name : {"VARVE_REGION", "AWS_REGION", "AWS_DEFAULT_REGION"}) {
    const char* region = std::getenv(name);
    if (region != nullptr && *region != '\0') return region;
  }
  return config.history.is_s3() ? "" : config.history.region;
}

bool allows_region(const config::Table& table, std::string_view region) {
  return table.regions.empty() || (!region.empty() && std::ranges::contains(table.regions, region));
}

Status check_caller(const config::Config& config, const config::Table& table) {
  return require(
      table, "this machine", caller_region(config),
      "run Varve in one of the table's regions, and name it in VARVE_REGION or AWS_REGION");
}

Status check_place(const config::Config& config, const config::Table& table,
                   const store::Location& place, store::ObjectStore& store) {
  if (table.regions.empty()) return {};
  std::string region = place.region;
  if (region.empty()) region = place.is_s3() ? TRY(store.region()) : caller_region(config);
  return require(table, place.url, region,
                 "use a place in one of the table's regions, or state the region that it is in");
}

Status check_residency(const table::Workspace& workspace, const config::Table& table) {
  const config::Config& config = workspace.config;
  TRY(check_caller(config, table));
  TRY(check_place(config, table, config.lake, *workspace.lake));
  return check_place(config, table, config.history, *workspace.history);
}

Status check_destination(const table::Workspace& workspace, const config::Table& table,
                         const table::Place& place) {
  if (config::overlaps_own_places(workspace.config, place.location)) {
    return fail(
        usage_error("bad-location",
                    in_quotes(place.location.url) + " overlaps the lake, the history or a replica",
                    "give a place of its own"));
  }
  // A refresh takes all that is under its place for its own.
  const std::string& url = place.location.url;
  for (const config::Publish& listed : workspace.config.publications) {
    if (url == listed.place.url || !config::overlap(place.location, listed.place)) continue;
    return fail(usage_error("bad-location", in_quotes(url) + " overlaps a place under [[publish]]",
                            "give a place of its own"));
  }
  TRY(check_caller(workspace.config, table));
  return check_place(workspace.config, table, place.location, *place.store);
}

}  // namespace varve::replica
