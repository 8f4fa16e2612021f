#include "history/workspace.h"

namespace varve::history {

Result<Workspace> Workspace::open(const std::string& folder) {
  Workspace workspace{.config = TRY(config::read_config(folder))};
  workspace.lake = TRY(store::open_store(workspace.config.lake));
  workspace.history = TRY(store::open_store(workspace.config.history));
  for (const store::Location& replica : workspace.config.replicas) {
    const auto part = [&](const char* name) {
      return store::open_store({replica.url + name, replica.region, replica.endpoint});
    };
    workspace.replicas.push_back({replica, TRY(part("/lake")), TRY(part("/history"))});
  }
  return workspace;
}

}  // namespace varve::history
