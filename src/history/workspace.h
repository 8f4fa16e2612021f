// A varve.toml with its stores open: what every command starts from.
#pragma once

#include <memory>
#include <mutex>
#include <set>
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

// The tables that this process has found a history for. Safe to use from several threads.
class SeenHistories {
 public:
  // Notes whether the table has a history now, and tells whether it has lost one.
  bool has_vanished(const config::TableName& table, bool exists);

 private:
  std::mutex mutex_;
  std::set<config::TableName> seen_;
};

struct Workspace {
  config::Config config;
  std::shared_ptr<store::ObjectStore> lake;
  std::shared_ptr<store::ObjectStore> history;
  Clock clock = system_now;
  std::vector<Replica> replicas;
  std::shared_ptr<SeenHistories> seen = std::make_shared<SeenHistories>();

  static Result<Workspace> open(const std::string& folder);
};

}  // namespace varve::history
