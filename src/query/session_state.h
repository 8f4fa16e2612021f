// What a session keeps between queries, for one reading of varve.toml. It is safe to use from
// several threads.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "duck/database.h"
#include "query/names.h"
#include "query/relay.h"
#include "query/session.h"
#include "worker/pool.h"

namespace varve::query {

class Sandbox;

// Lets only one write at a time run on each table. It outlives a reload, as a write in progress
// does.
class WriteTurns {
 public:
  std::timed_mutex& of(const config::TableName& table);

 private:
  std::mutex mutex_;
  std::map<config::TableName, std::timed_mutex> turns_;
};

class SessionState {
 public:
  // It takes over what outlives a reload from `earlier`, which may be null.
  static Result<std::shared_ptr<SessionState>> open(table::Workspace workspace,
                                                    const Session::Settings& settings,
                                                    const SessionState* earlier);

  [[nodiscard]] const table::Workspace& workspace() const { return workspace_; }

  void warn(const Error& warning) const { settings_.warn(warning); }

  // Returns the names at a mark, or today's if `mark` is empty.
  Result<std::shared_ptr<const Names>> names(const std::string& mark);

  // Returns the table's latest commit. Queries open a table's store only through this.
  Result<std::shared_ptr<const table::Table>> open_table(const config::Table& table);

  [[nodiscard]] const std::shared_ptr<WriteTurns>& write_turns() const { return turns_; }

  [[nodiscard]] const Relay& relay() const { return relay_; }

  // Returns the database in which the owner's queries run.
  Result<duck::Database> owner_database();

  // Returns the sandbox in which this user's queries run.
  Result<std::shared_ptr<Sandbox>> sandbox(const config::User& user);

  void sweep();

  // Returns the secret behind the `hash` mask. It is kept with the history, and made when first
  // needed.
  Result<std::string> mask_key();

 private:
  SessionState(table::Workspace workspace, Session::Settings settings)
      : workspace_(std::move(workspace)), settings_(std::move(settings)) {}

  table::Workspace workspace_;
  Session::Settings settings_;
  std::shared_ptr<WriteTurns> turns_;
  std::shared_ptr<worker::Pool> pool_;
  std::shared_ptr<const Names> names_;
  Relay relay_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Names>> names_at_marks_;
  std::map<const config::Table*, std::shared_ptr<const table::Table>> tables_;
  std::optional<duck::Database> owner_database_;
  // The latest is first.
  std::list<std::pair<const config::User*, std::shared_ptr<Sandbox>>> sandboxes_;
  std::string mask_key_;
};

}  // namespace varve::query
