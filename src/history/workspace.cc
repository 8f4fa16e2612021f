#include "history/workspace.h"

namespace varve::history {

Result<Workspace> Workspace::open(const std::string& folder) {
  Workspace workspace{.config = TRY(config::read_config(folder))};
  workspace.lake = TRY(store::open_store(workspace.config.lake));
  workspace.history = TRY(store::open_store(workspace.config.history));
  return workspace;
}

}  // namespace varve::history
