// What a session keeps between queries, for one reading of varve.toml. Safe from several threads.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "duck/database.h"
#include "history/resolve.h"
#include "query/session.h"

namespace varve::query {

class Sandbox;

// What a name in SQL stands for: a view of a table, or a relation.
struct Entry {
  std::string schema;
  std::string name;
  const config::Table* table = nullptr;
  history::View view = history::View::Rows;
  const Relation* relation = nullptr;

  [[nodiscard]] std::string text() const { return schema + "." + name; }
};

// Lets one write at a time at each table. It outlives a reload, as a write in progress does.
class WriteTurns {
 public:
  std::timed_mutex& of(const config::TableName& table);

 private:
  std::mutex mutex_;
  std::map<config::TableName, std::timed_mutex> turns_;
};

class Context {
 public:
  static Result<std::shared_ptr<Context>> open(history::Workspace workspace,
                                               const Session::Settings& settings,
                                               std::shared_ptr<WriteTurns> turns);

  [[nodiscard]] const history::Workspace& workspace() const { return workspace_; }

  // By schema and name in lower case.
  using Entries = std::map<std::pair<std::string, std::string>, Entry>;
  [[nodiscard]] const Entries& entries() const { return entries_; }

  // In any case. Null if there is none.
  [[nodiscard]] const Entry* find(std::string_view schema, std::string_view name) const;

  // The table's latest commit. The only way that a query opens a table's store.
  Result<std::shared_ptr<const history::Table>> open_table(const config::Table& table);

  [[nodiscard]] const std::shared_ptr<WriteTurns>& write_turns() const { return turns_; }

  // Where the owner's queries run.
  Result<duck::Database> owner_database();

  // Where this user's run.
  Result<std::shared_ptr<Sandbox>> sandbox(const config::User& user);

  // The secret behind the `hash` mask. Kept with the history, and made when first needed.
  Result<std::string> mask_key();

 private:
  Context(history::Workspace workspace, Session::Settings settings)
      : workspace_(std::move(workspace)), settings_(std::move(settings)) {}

  Status add(Entry entry);

  history::Workspace workspace_;
  Session::Settings settings_;
  std::shared_ptr<WriteTurns> turns_;
  std::list<Relation> relations_;
  Entries entries_;

  std::mutex mutex_;
  std::map<const config::Table*, std::shared_ptr<const history::Table>> tables_;
  std::optional<duck::Database> owner_database_;
  std::list<std::pair<const config::User*, std::shared_ptr<Sandbox>>> sandboxes_;  // Latest first.
  std::string mask_key_;
};

// Lets a trusted database read a table's files, wherever they are.
Status reach(const duck::Database& database, const history::Table& table);

}  // namespace varve::query
