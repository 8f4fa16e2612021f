// Telling the statements that steer a connection from those that go to the query engine. This code
// does no I/O.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "duck/token_tree.h"

namespace varve::server::postgres {

class Settings;

struct CopyFormat {
  enum Kind : uint8_t { Text, Csv, Binary };

  Kind kind = Text;
  bool header = false;
  char delimiter = '\t';
  char quote = '"';
  std::string null = "\\N";
};

struct Statement {
  enum Kind : uint8_t {
    Empty,
    Read,
    Write,
    Copy,  // It copies to the client.
    Show,  // `name` is a setting, or "all".
    Set,
    ResetAll,
    Begin,  // It may come with assignments.
    Commit,
    Rollback,
    Savepoint,  // These have a `name`.
    Release,
    RollbackTo,
    Deallocate,
    Declare,
    Fetch,
    Move,
    Close,
    CloseAll,
    DeallocateAll,
    DiscardAll,
    Idle,  // It ends what a connection here never has.
  };

  struct Assignment {
    std::string name;
    std::optional<std::string> value;  // If it is empty, the setting goes back to its default.
    bool local = false;                // A local assignment lasts until the transaction ends.
  };

  Kind kind = Empty;
  std::string sql;
  duck::TokenTree query;  // It is the part of `sql` that the query engine runs.
  std::string tag;        // The reply calls the statement this.
  std::string name;
  std::vector<Assignment> assignments;
  size_t parameters = 0;  // It is the highest $n.
  // The statement takes at most this many rows.
  uint64_t count = std::numeric_limits<uint64_t>::max();
  bool hold = false;  // The cursor outlives its transaction.
  CopyFormat copy;

  // These three tell of `query`.
  bool is_standard = false;   // It starts as a query or a write of PostgreSQL's does.
  bool asks_catalog = false;  // It names what only PostgreSQL has, as the queries of tools do.
  bool needs_types = false;   // DuckDB cannot take a parameter of it for a string literal.

  // Takes one statement. Fails with bad-statement or not-supported.
  static Result<Statement> parse(const duck::TokenTree& tokens, const Settings& settings);

  [[nodiscard]] bool returns_rows() const { return kind == Read || kind == Show || kind == Fetch; }
};

}  // namespace varve::server::postgres
