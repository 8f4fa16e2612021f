#include "history/workspace.h"

#include "history/upkeep/replicate.h"

namespace varve::history {

bool SeenHistories::has_vanished(const config::TableName& table, bool exists) {
  const std::scoped_lock lock(mutex_);
  if (exists) seen_.insert(table);
  return !exists && seen_.contains(table);
}

Result<Workspace> Workspace::open(const std::string& folder) {
  Workspace workspace{.config = TRY(config::read_config(folder))};
  workspace.lake = TRY(store::open_store(workspace.config.lake));
  workspace.history = TRY(store::open_store(workspace.config.history));
  workspace.replicas = TRY(open_replicas(workspace.config));
  return workspace;
}

}  // namespace varve::history
