// Telling the statements that steer a connection from those that go to the query engine. Pure.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/postgres/messages.h"

namespace varve::server::postgres {

struct Statement {
  enum Kind : uint8_t {
    Empty,
    Read,
    Write,
    Show,  // `name` is a setting, or "all".
    Set,
    ResetAll,
    Begin,  // May come with assignments.
    Commit,
    Rollback,
    Savepoint,  // These have a `name`.
    Release,
    RollbackTo,
    Deallocate,
    DeallocateAll,
    DiscardAll,
  };

  struct Assignment {
    std::string name;
    std::optional<std::string> value;  // Nothing is the default.
    bool local = false;                // Until the transaction ends.
  };

  Kind kind = Empty;
  std::string sql;
  std::string tag;  // What the reply calls it.
  std::string name;
  std::vector<Assignment> assignments;

  // For $1 up to the highest that it mentions: the type that the SQL itself gives it, if any.
  std::vector<Oid> parameters;

  // `sql` is one statement. Fails with bad-statement.
  static Result<Statement> parse(std::string_view sql);

  [[nodiscard]] bool returns_rows() const { return kind == Read || kind == Show; }
};

}  // namespace varve::server::postgres
