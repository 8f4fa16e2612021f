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
#include "query/relation.h"
#include "query/resolve.h"
#include "table/workspace.h"

namespace varve::query {

struct Parameter {
  std::optional<std::string> text;  // An empty optional is NULL.
  // It is DuckDB's name for the type. If it is empty, the value is passed as a string literal,
  // which takes the type that its place needs.
  std::string type;
};

struct Options {
  // This user's grants apply. With no user, the query runs as the owner, who sees everything and
  // may read and write files.
  std::optional<std::string> user;
  Times times;
  std::vector<Parameter> parameters;  // They stand for $1, $2 and so on, or for each `?`.
  Duration time_limit = 0;            // It runs until the last row has been read. 0 means no limit.
  std::stop_token stop;               // It cancels the query, from any thread.
};

// What an INSERT, UPDATE or DELETE did.
struct Written {
  std::string verb;  // It is in upper case.
  uint64_t rows = 0;
  std::string file;  // It names the new file in the lake, and is empty if no row was touched.
};

struct Answer {
  // The rows are computed as they are read, and keep alive all that they need. A write has one row,
  // with the column `count`.
  std::unique_ptr<duck::Rows> rows;
  std::optional<Written> written;
};

struct Description {
  std::vector<duck::Field> fields;  // A write has none.
  size_t parameters = 0;
};

// A Session is long-lived, and safe to use from any number of threads. A query reads the latest
// commit of each table that it names, and opens no other table.
//
// Usage errors have these codes: bad-query (with DuckDB's message, which starts with its kind, as
// in "Parser Error: "), unknown-table, unknown-user, bad-temporal-clause, bad-parameter,
// not-allowed, bad-grant, bad-write, cancelled, time-limit and out-of-memory.
class Session {
 public:
  struct Settings {
    // One user's running queries may hold this many bytes together. Past it, work spills or fails.
    // 0 means most of the machine's memory.
    uint64_t memory_limit = 0;
    std::vector<Provider> providers;         // They add relations to those of relations.cc.
    std::function<void(const Error&)> warn;  // It is called from any thread, and may be null.
  };

  static Result<std::unique_ptr<Session>> open(table::Workspace workspace, Settings settings);

  // Takes another varve.toml for the queries that start from now on. If that, or any grant in it,
  // is at fault, nothing changes.
  Status reload(table::Workspace workspace);

  // Checks every grant against its tables' columns. A query checks only those that it uses, so a
  // server calls this before it listens.
  Status check_grants() const;

  [[nodiscard]] std::shared_ptr<const table::Workspace> workspace() const;

  // A user may send one statement (see duck::split_statements). The owner may send several, and
  // gets the last one's rows.
  [[nodiscard]] Result<Answer> run(std::string_view sql, const Options& options) const;

  // Reads no rows and writes nothing. Parameters that are not given are NULL.
  [[nodiscard]] Result<Description> describe(std::string_view sql, const Options& options) const;

  // Returns the columns that a table has for this user, at the options' system time.
  [[nodiscard]] Result<std::vector<ResultColumn>> columns(const config::TableName& table,
                                                          const Options& options) const;

  // Returns all that this user can query, in order of name. It reads the log of each such table.
  [[nodiscard]] Result<std::vector<Listed>> catalog(const Options& options) const;

 private:
  Session(Settings settings, std::shared_ptr<SessionState> session_state)
      : settings_(std::move(settings)), session_state_(std::move(session_state)) {}

  [[nodiscard]] std::shared_ptr<SessionState> session_state() const;

  Settings settings_;
  mutable std::mutex mutex_;
  std::shared_ptr<SessionState> session_state_;
};

}  // namespace varve::query
