// A varve.toml with its stores open: what every command starts from.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "config/config.h"
#include "lake/listing.h"
#include "store/object_store.h"

namespace varve::table {

// A copy of the lake and of the history, in `lake/` and `history/` under its location.
struct Replica {
  store::Location location;
  std::shared_ptr<store::ObjectStore> lake;
  std::shared_ptr<store::ObjectStore> history;
};

// The tables that this process has found a history for. It is safe to use from several threads.
class SeenHistories {
 public:
  // Notes whether the table has a history now, and tells whether it has lost one.
  bool has_vanished(const config::TableName& table, bool exists);

 private:
  std::mutex mutex_;
  std::set<config::TableName> seen_;
};

// The last failure to reach the primary. It is safe to use from several threads.
class Outage {
 public:
  void note(Error error, Duration lasting);

  // Fails with that error while it lasts.
  [[nodiscard]] Status check() const;

 private:
  mutable std::mutex mutex_;
  Error error_;
  Duration until_ = 0;  // This is a steady time.
};

struct Workspace {
  config::Config config;
  std::shared_ptr<store::ObjectStore> lake;
  std::shared_ptr<store::ObjectStore> history;
  Clock clock = system_now;
  std::vector<Replica> replicas;
  std::shared_ptr<SeenHistories> seen = std::make_shared<SeenHistories>();
  std::shared_ptr<Outage> outage = std::make_shared<Outage>();

  // Reads the settings in `file`, which is relative to `folder`, and opens their stores.
  static Result<Workspace> open(const std::string& folder,
                                const std::string& file = config::kFileName);
  static Result<Workspace> open(config::Config config);
};

Result<std::vector<Replica>> open_replicas(const config::Config& config);

// Lists what a run of these tables needs. A lake folder that is not there is an error.
Result<lake::Listing> list_for(const Workspace& workspace, std::span<const std::string> tables);

}  // namespace varve::table
