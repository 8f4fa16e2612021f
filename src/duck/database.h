// DuckDB, in memory. The library is loaded when the first database opens.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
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

// These are the values of placeholder(1), placeholder(2) and so on. Each takes the type that its
// place needs, as a string literal does. One that is empty or not given is NULL.
using Values = std::span<const std::optional<std::string>>;

// Placeholders have names, so that a part of a statement can run with the values of the whole.
std::string placeholder(size_t number);

// Returns the number of the placeholder that has this name, without its dollar sign, or else 0.
size_t placeholder_number(std::string_view name);

// Loads DuckDB's library, as opening a database would, and starts no thread.
Status load_library();

// Copies of a Connection share one connection, and keep its database open. Only one thread at a
// time may use it, except to call interrupt().
//
// A failure is the usage error bad-query (with DuckDB's message), out-of-memory or cancelled, or
// else the storage error query-storage.
class Connection {
 public:
  // Runs any number of statements.
  Status execute(const std::string& sql) const;

  // Streams the last statement's rows. Finish with them before the next call.
  [[nodiscard]] Result<std::unique_ptr<Rows>> query(const std::string& sql,
                                                    Values values = {}) const;

  // Does the same, and keeps the statement's plan for the next call, until forget_plans().
  [[nodiscard]] Result<std::unique_ptr<Rows>> query_often(const std::string& sql,
                                                          Values values) const;
  void forget_plans() const;

  // Returns a query's columns, and reads no row.
  [[nodiscard]] Result<std::vector<Field>> describe(const std::string& sql, Values values) const;

  // Returns the type that DuckDB infers for each placeholder. It is Null where there is none.
  [[nodiscard]] Result<std::vector<Field>> parameter_types(const std::string& sql) const;

  // Returns the first cell of the result as text, which is empty if the cell is NULL or there is
  // none.
  [[nodiscard]] Result<std::string> scalar(const std::string& sql) const;

  // Makes a table, and copies `rows` into it. They may come from another database.
  Status create_table(const TableName& name, Rows& rows) const;

  // Copies `rows` into a table that has their columns.
  Status append(const TableName& name, Rows& rows) const;

  // Fails the statement that is running now, if any.
  void interrupt() const;

  struct State;
  [[nodiscard]] State& state() const { return *state_; }

 private:
  friend class Database;
  explicit Connection(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// Copies of a Database share one database. It is safe to use from several threads. The time zone is
// UTC, and no extension is ever fetched.
class Database {
 public:
  struct Options {
    // A database that is not trusted can reach no file or network, and all its settings but the
    // time zone are locked.
    bool trusted = false;
    std::string folder;  // A trusted database resolves relative paths against this.
    // Past this many bytes, work spills or fails. 0 means most of the machine's memory.
    uint64_t memory = 0;
    size_t threads = 0;                       // 0 means every core.
    std::optional<std::string> spill_folder;  // By default it is a new one.

    // Makes TRY() catch every error. Otherwise the optimiser may move a part of its expression
    // that occurs twice outside it.
    bool strict_try = false;
  };

  static Result<Database> open(const Options& options);

  [[nodiscard]] Result<Connection> connect() const;

  // Lets a trusted database read from the one server at `address`, which is HOST:PORT and wants the
  // secret in this header.
  static constexpr const char* kRelaySecretHeader = "Varve-Secret";
  Status reach(const std::string& address, const std::string& secret) const;

  struct State;

 private:
  friend class Catalog;
  explicit Database(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace varve::duck
