// SQL over a workspace's history: the one door for the command line, the servers and the console.
#pragma once

#include <any>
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
#include "duck/token_tree.h"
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

struct Composed {
  duck::TokenTree statement;
  std::vector<Parameter> parameters;
};

struct Options {
  // This user's grants apply. With no user, the query runs as the owner, who sees everything and
  // may read and write files.
  std::optional<std::string> user;
  Times times;
  std::vector<Parameter> parameters;  // They stand for $1, $2 and so on, or for each `?`.
  Duration time_limit = 0;            // It runs until the last row has been read. 0 means no limit.
  std::stop_token stop;               // It cancels the query, from any thread.

  // If it is set, an error in the statement has the file "query", with its line and column.
  bool tells_places = false;

  // A valid time before a table's horizon is refused, unless it is asked at an earlier mark.
  bool stops_at_horizon = false;

  // The rest are for a connection to the server, and apply only to a user.
  std::string time_zone = "UTC";
  std::vector<std::string> search_path;
  // A relation whose schema has this prefix takes the place of the one without it.
  std::string overlay;
  std::any connection;  // It is for the relations whose rows depend on the connection.
  // If it is set, it gives the statement and its parameters, in place of those that were passed.
  std::function<Result<Composed>(Scope&)> compose;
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
// The owner's SQL runs in this process, and a user's in workers.
//
// Usage errors have these codes: bad-query (with its kind in `sqlstate`), unknown-table,
// unknown-user, bad-temporal-clause, bad-parameter, not-allowed, bad-grant, bad-write, cancelled,
// time-limit and out-of-memory.
class Session {
 public:
  struct Settings {
    // Each worker, each user's reader and the owner's database may hold this many bytes. Past it,
    // work spills or fails. 0 means most of the machine's memory.
    uint64_t memory_limit = 0;
    size_t most_workers = 32;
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

  // A user may send one statement. The owner may send several, and
  // gets the last one's rows.
  [[nodiscard]] Result<Answer> run(std::string_view sql, const Options& options) const;

  // Reads no rows and writes nothing. Parameters that are not given are NULL.
  [[nodiscard]] Result<Description> describe(std::string_view sql, const Options& options) const;

  // Returns the type that DuckDB infers for each parameter of a user's statement. It is Null where
  // the parameter's place does not tell.
  [[nodiscard]] Result<std::vector<duck::Field>> parameter_types(std::string_view sql,
                                                                 const Options& options) const;

  // Calls `use` with what a statement under these options could name.
  Status consult(const Options& options, const std::function<Status(Scope&)>& use) const;

  // Frees the workers and copies that are of no more use. A server calls it every few seconds.
  void sweep() const;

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
