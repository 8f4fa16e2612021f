#include "history/upkeep/failover.h"

#include <fmt/format.h>

#include <algorithm>

#include "history/upkeep/replicate.h"
#include "history/upkeep/residency.h"

namespace varve::history {
namespace {

// Those that the table may be in, the caller's region first.
std::vector<const Replica*> by_nearness(const Workspace& workspace, const config::Table& settings,
                                        const std::string& here) {
  std::vector<const Replica*> replicas = replicas_for(workspace, settings);
  std::ranges::stable_partition(
      replicas, [&](const Replica* replica) { return replica->location.region == here; });
  return replicas;
}

Table nearest_current(Table primary, std::span<const Replica* const> replicas,
                      const config::Table& settings, const std::string& here) {
  for (const Replica* replica : replicas) {
    if (replica->location.region != here) break;
    Result<Table> copy = Table::find(replica->history, settings);
    if (copy && copy->snapshot().token == primary.snapshot().token) return *std::move(copy);
  }
  return primary;
}

std::optional<Table> furthest_on(std::span<const Replica* const> replicas,
                                 const config::Table& settings) {
  std::optional<Table> best;
  for (const Replica* replica : replicas) {
    Result<Table> copy = Table::find(replica->history, settings);
    const int64_t to_beat = best ? best->snapshot().version : -1;
    if (copy && copy->snapshot().version > to_beat) best = *std::move(copy);
  }
  return best;
}

}  // namespace

Result<Table> open_for_reading(const Workspace& workspace, const config::Table& settings,
                               const std::function<void(const Error&)>& warn) {
  TRY(check_caller(workspace.config, settings));
  const std::string here = caller_region(workspace.config);
  const std::vector<const Replica*> replicas = by_nearness(workspace, settings, here);

  Result<Table> primary = Table::find(workspace.history, settings);
  if (primary && primary->snapshot().version >= 0) {
    if (workspace.config.history.region == here) return primary;
    return nearest_current(*std::move(primary), replicas, settings, here);
  }
  if (!primary && primary.error().kind == ErrorKind::Usage) return primary;

  std::optional<Table> copy = furthest_on(replicas, settings);
  if (!copy) return primary;
  warn(storage_error(
      "failover",
      fmt::format("reading {} from the replica {}, as of {}, because the primary is down: {}",
                  settings.name.text(), copy->store().url(""), format_instant(copy->last_load()),
                  primary ? "it does not have the table" : primary.error().text()),
      "later loads are missing; if the primary is lost, restore it or promote the replica"));
  return *std::move(copy);
}

}  // namespace varve::history
