// A varve.toml with its stores open: what every command starts from.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "config/config.h"
#include "store/object_store.h"

namespace varve::history {

// A copy of the lake and of the history, in `lake/` and `history/` under its location.
struct Replica {
  store::Location location;
  std::shared_ptr<store::ObjectStore> lake;
  std::shared_ptr<store::ObjectStore> history;
};

struct Workspace {
  config::Config config;
  std::shared_ptr<store::ObjectStore> lake;
  std::shared_ptr<store::ObjectStore> history;
  Clock clock = system_now;
  std::vector<Replica> replicas;

  static Result<Workspace> open(const std::string& folder);
};

}  // namespace varve::history
