// Telling the statements that steer a connection from those that go to the query engine. Pure.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace varve::server::postgres {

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
    Copy,  // To the client.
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
    Declare,
    Fetch,
    Move,
    Close,
    CloseAll,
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
  std::string query;  // The part of it that is the engine's.
  std::string tag;    // What the reply calls it.
  std::string name;
  std::vector<Assignment> assignments;
  size_t parameters = 0;                                  // The highest $n.
  uint64_t count = std::numeric_limits<uint64_t>::max();  // The most rows that it takes.
  bool hold = false;                                      // A cursor outlives its transaction.
  CopyFormat copy;

  // `sql` is one statement. Fails with bad-statement or not-supported.
  static Result<Statement> parse(std::string_view sql);

  [[nodiscard]] bool returns_rows() const { return kind == Read || kind == Show || kind == Fetch; }
};

}  // namespace varve::server::postgres
