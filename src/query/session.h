// SQL over a workspace's history: the one door for the command line, the servers and the console.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "duck/rows.h"
#include "history/resolve.h"
#include "history/workspace.h"
#include "query/relation.h"

namespace varve::query {

struct Parameter {
  std::optional<std::string> text;  // Nothing is NULL.
  std::string type;  // DuckDB's name for it. Empty: as a string literal, whatever its place needs.
};

struct Options {
  // Whose grants apply. Nothing is the owner, who sees everything and may read and write files.
  std::optional<std::string> user;
  Times times;
  std::vector<Parameter> parameters;  // For $1, $2… or ?.
  Duration time_limit = 0;            // Until the last row has been read. 0 is none.
  std::stop_token stop;               // Cancels the query, from any thread.
};

// What an INSERT, UPDATE or DELETE did.
struct Written {
  std::string verb;  // In upper case.
  uint64_t rows = 0;
  std::string file;  // In the lake. Empty if no row was touched.
};

struct Answer {
  // Computed as they are read; they keep alive all that they need. A write has one row: `count`.
  std::unique_ptr<duck::Rows> rows;
  std::optional<Written> written;
};

struct Description {
  std::vector<duck::Field> fields;  // Empty for a write.
  size_t parameters = 0;
};

// Long-lived, and safe to use from any number of threads. A query reads the latest commit of each
// table that it names, and opens no other table.
//
// Usage errors have these codes: bad-query (with DuckDB's message, which starts with its kind, as
// in "Parser Error: "), unknown-table, unknown-user, bad-temporal-clause, bad-parameter,
// not-allowed, bad-grant, bad-write, cancelled, time-limit and out-of-memory.
class Session {
 public:
  struct Settings {
    // The most that one user's running queries may hold together, and so any one of them. Past it,
    // work spills or fails. 0 is most of the machine's.
    uint64_t memory_limit = 0;
    std::vector<Provider> providers;         // Of relations besides those of relations.cc.
    std::function<void(const Error&)> warn;  // Called from any thread. May be null.
  };

  static Result<std::unique_ptr<Session>> open(history::Workspace workspace, Settings settings);

  // Takes another varve.toml for the queries that start from now on. If that, or any grant in it,
  // is at fault, nothing changes.
  Status reload(history::Workspace workspace);

  // Holds every grant against its tables' columns. A query checks only those that it uses, so a
  // server calls this before it listens.
  Status check_grants() const;

  [[nodiscard]] std::shared_ptr<const history::Workspace> workspace() const;

  // A user may send one statement (see duck::split_statements). The owner may send several, and
  // gets the last one's rows.
  [[nodiscard]] Result<Answer> run(std::string_view sql, const Options& options) const;

  // Reads no rows and writes nothing. Parameters that are not given are NULL.
  [[nodiscard]] Result<Description> describe(std::string_view sql, const Options& options) const;

  // The columns that a table has for this user, at the options' system time.
  [[nodiscard]] Result<std::vector<history::ResultColumn>> columns(const config::TableName& table,
                                                                   const Options& options) const;

  // All that this user can query, in order of name. Reads the log of each such table.
  [[nodiscard]] Result<std::vector<Listed>> catalog(const Options& options) const;

 private:
  Session(Settings settings, std::shared_ptr<Context> context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  [[nodiscard]] std::shared_ptr<Context> context() const;

  Settings settings_;
  mutable std::mutex mutex_;
  std::shared_ptr<Context> context_;
};

}  // namespace varve::query
