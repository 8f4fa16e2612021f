// What SQL can name besides the tables. To add some, write a Provider in a file of its own and
// list it in relations.cc; or, from a room above this one, in Session::Settings.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "duck/in_memory_table.h"
#include "table/table.h"
#include "table/workspace.h"

namespace varve::query {

class SessionState;
struct Options;

// A time that is not set means now.
struct Times {
  std::optional<Instant> valid;
  std::optional<Instant> system;
  // If it is set, tables and views are as this mark has them, and its valid time is the default.
  std::string mark;

  auto operator<=>(const Times&) const = default;
};

struct Listed {
  std::string schema;
  std::string name;
  bool is_table = false;  // It is true for a table's plain name, and false for a view of any kind.
  std::vector<duck::Field> columns;
  // It is set only for a table's plain name, and only if the user sees the whole key.
  std::vector<std::string> key;
};

// The query that a relation, or the SQL of another dialect, is being made for.
class Scope {
 public:
  virtual ~Scope() = default;

  [[nodiscard]] virtual const table::Workspace& workspace() const = 0;

  [[nodiscard]] virtual const Options& options() const = 0;

  // Tells whoever runs the session, who may not be the asking user.
  virtual void warn(const Error& warning) const = 0;

  // Returns the times that the relation is being made at.
  [[nodiscard]] virtual Times times() const = 0;

  // Returns the tables' settings at those times. A mark has its own, under the names of its day.
  [[nodiscard]] virtual std::span<const config::Table> tables() const = 0;

  // Takes one of varve.toml's tables. Returns the same commit for the whole query, whatever the
  // user's grants. It is safe to call from several threads.
  virtual Result<std::shared_ptr<const table::Table>> open(const config::Table& table) = 0;

  // Returns the last system time of a table that the relation is being made with.
  virtual Result<Instant> believed_at(const config::Table& table) = 0;

  // Returns false only if the query cannot read a column of this name, which may then be left NULL.
  virtual bool may_read(std::string_view column) = 0;

  // Returns a table or relation as the asking user sees it, or nothing if it is hidden from them.
  virtual Result<std::optional<Listed>> listing(std::string_view schema, std::string_view name) = 0;

  // Returns the schema and name of what the asking user means, if they can query it. With no
  // schema, it goes by their search path.
  [[nodiscard]] virtual std::optional<std::pair<std::string, std::string>> find(
      std::string_view schema, std::string_view name) const = 0;

  // Returns the columns of any query of that user's.
  virtual Result<std::vector<duck::Field>> describe(std::string_view sql) = 0;

  // Returns all that the asking user can query, for which it opens every table. It stays valid as
  // long as the query does.
  virtual Result<std::span<const Listed>> catalog() = 0;
};

struct Relation {
  std::string schema;  // A user needs a grant on "varve/*" for those in `varve`.
  std::string name;

  // A relation has either these two, which make its rows in C++, or else `sql`.
  std::vector<duck::InMemoryTable::Heading> headings;
  std::function<Status(Scope&, duck::InMemoryTable&)> fill;

  // Returns a query, which may name tables and relations and have temporal clauses. It runs as the
  // asking user, at the asking query's times.
  std::function<Result<std::string>(Scope&)> sql;

  // If it is set, the relation shows only what the user's other grants allow. It is then listed
  // only for those with a grant on it, but anyone may ask it.
  bool governs_itself = false;
};

// A Provider is called when a session opens or reloads, so it does no I/O. `config` outlives the
// relations.
using Provider = std::function<std::vector<Relation>(const config::Config& config)>;

std::vector<Provider> standard_providers();

// Calls `take` with each table of varve.toml in turn. They are opened side by side.
Status for_each_table(Scope& scope,
                      const std::function<Status(const config::Table&, const table::Table&)>& take);

}  // namespace varve::query
