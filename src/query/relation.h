// What SQL can name besides the tables. To add some, write a Provider in a file of its own and
// list it in relations.cc; or, from a room above this one, in Session::Settings.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duck/sheet.h"
#include "history/table.h"
#include "history/workspace.h"

namespace varve::query {

class Context;

// Nothing is now.
struct Times {
  std::optional<Instant> valid;
  std::optional<Instant> system;

  auto operator<=>(const Times&) const = default;
};

struct Listed {
  std::string schema;
  std::string name;
  bool is_table = false;  // A table's `t`, as against a view of any kind.
  std::vector<duck::Field> columns;
  std::vector<std::string> key;  // Of a table's `t`. Empty unless the user sees all of it.
};

// The query that a relation is being made for.
class Scope {
 public:
  virtual ~Scope() = default;

  [[nodiscard]] virtual const history::Workspace& workspace() const = 0;

  // Those that the relation is being made at.
  [[nodiscard]] virtual Times times() const = 0;

  // The same commit for the whole query, whatever the user's grants. Safe from several threads.
  virtual Result<std::shared_ptr<const history::Table>> open(const config::Table& table) = 0;

  // False only if the query cannot read a column of this name, which may then be left NULL.
  virtual bool may_read(std::string_view column) = 0;

  // The columns of a table or relation that the asking user has. Nothing if it is not theirs.
  virtual Result<std::optional<std::vector<duck::Field>>> columns(std::string_view schema,
                                                                  std::string_view name) = 0;

  // All that the asking user can query.
  virtual Result<std::vector<Listed>> catalog() = 0;
};

struct Relation {
  std::string schema;  // A user needs a grant on "varve/*" for those in `varve`.
  std::string name;

  // Either rows that are made in C++…
  std::vector<duck::Sheet::Heading> headings;
  std::function<Status(Scope&, duck::Sheet&)> fill;

  // …or a query, which may name tables and relations and have temporal clauses. It runs as the
  // asking user, at the asking query's times.
  std::function<Result<std::string>(Scope&)> sql;
};

// Called when a session opens or reloads, so it does no I/O. `config` outlives the relations.
using Provider = std::function<std::vector<Relation>(const config::Config& config)>;

std::vector<Provider> standard_providers();

// Calls `take` with each table of varve.toml in turn. They are opened side by side.
Status for_each_table(
    Scope& scope, const std::function<Status(const config::Table&, const history::Table&)>& take);

}  // namespace varve::query
