// A varve.toml with its stores open: what every command starts from.
#pragma once

#include <memory>
#include <string>

#include "base/time.h"
#include "config/config.h"
#include "store/object_store.h"

namespace varve::history {

struct Workspace {
  config::Config config;
  std::shared_ptr<store::ObjectStore> lake;
  std::shared_ptr<store::ObjectStore> history;
  Clock clock = system_now;

  static Result<Workspace> open(const std::string& folder);
};

}  // namespace varve::history
