// Gives the query engine a connection's statement, in whichever dialect it is written. Security
// does not rest on this code: its output is checked and run like anything else that a user sends.
#pragma once

#include <optional>
#include <span>

#include "pg/translate.h"
#include "query/session.h"
#include "server/postgres/cursor.h"
#include "server/postgres/identity.h"
#include "server/postgres/statement.h"

namespace varve::server::postgres {

// A statement that may be run many times. It is parsed as PostgreSQL's at most once.
class Translatable {
 public:
  explicit Translatable(Statement given) : statement(std::move(given)) {}

  const Result<pg::Statement>& tree();

  Statement statement;

 private:
  std::optional<Result<pg::Statement>> tree_;
};

// What running a statement does besides giving rows.
struct Interpretation {
  std::optional<Columns> columns;  // If it is empty, the result's own names and types stand.
  std::vector<Statement::Assignment> assignments;
};

// Under DuckDB's dialect, a query of nothing but the catalogue is still read as PostgreSQL's if it
// can be, since tools send those by themselves.
Result<query::Composed> compose(query::Scope& scope, Translatable& source, Identity identity,
                                std::span<const pg::Argument> arguments, Interpretation& made);

// Fills in what it can of the `types` that are unspecified. Under DuckDB's dialect DuckDB is asked
// first, and PostgreSQL's rules settle what it leaves open.
void infer_types(const query::Session& session, query::Options options, Translatable& source,
                 const Identity& identity, std::span<Oid> types);

}  // namespace varve::server::postgres
