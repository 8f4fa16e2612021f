// DuckDB, in memory, through ADBC. The library is loaded when the first database opens.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "duck/rows.h"

namespace varve::duck {

struct TableName {
  std::string catalog;
  std::string schema;
  std::string table;

  [[nodiscard]] std::string sql() const;
};

// A handle: copies are the same connection, and keep its database open. For one thread at a time,
// but for interrupt().
//
// Failures are usage errors with the code bad-query, whose message is DuckDB's; out-of-memory;
// cancelled; or the storage error query-storage.
class Connection {
 public:
  // Runs any number of statements.
  Status execute(const std::string& sql) const;

  // Streams the last statement's rows. Finish with them before the next call.
  [[nodiscard]] Result<std::unique_ptr<Rows>> query(const std::string& sql) const;

  // The first cell of the result, as text; empty if that is NULL or there is none.
  [[nodiscard]] Result<std::string> scalar(const std::string& sql) const;

  // Makes a table, and copies `rows` into it. They may come from another database.
  Status create_table(const TableName& name, Rows& rows) const;

  // Fails the statement that is running now, if any.
  void interrupt() const;

  struct State;

 private:
  friend class Database;
  explicit Connection(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// A handle: copies are the same database. Safe to use from several threads. The time zone is UTC,
// and no extension is ever fetched.
class Database {
 public:
  struct Options {
    // Otherwise it can reach no file or network, and its settings are locked.
    bool trusted = false;
    std::string folder;   // Where a trusted one looks for files that are named by relative paths.
    uint64_t memory = 0;  // Bytes; 0 for most of the machine's. Past it, work spills or fails.
    size_t threads = 0;   // 0 for every core.

    // Makes TRY() catch every error. Otherwise the optimiser may move a part of its expression
    // that occurs twice outside it.
    bool strict_try = false;
  };

  static Result<Database> open(const Options& options);

  [[nodiscard]] Result<Connection> connect() const;

  struct Bucket {
    std::string url;       // s3://bucket/prefix
    std::string endpoint;  // http[s]://host:port; empty for AWS.
    std::string region;
    std::string key_id;
    std::string secret;
    std::string session_token;

    bool operator==(const Bucket&) const = default;
  };

  // Lets a trusted database read under `bucket.url`. Call it again when the credentials change.
  Status reach(const Bucket& bucket) const;

  struct State;

 private:
  friend class Catalog;
  explicit Database(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace varve::duck
