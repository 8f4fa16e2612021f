#include "history/upkeep/residency.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace varve::history {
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

Status check_residency(const Workspace& workspace, const config::Table& table) {
  const config::Config& config = workspace.config;
  TRY(check_caller(config, table));
  TRY(check_place(config, table, config.lake, *workspace.lake));
  return check_place(config, table, config.history, *workspace.history);
}

}  // namespace varve::history
