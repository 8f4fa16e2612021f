// Turns a statement of PostgreSQL's into one of DuckDB's that gives the same answer, or refuses it.
//
// It works out each expression's type by PostgreSQL's rules, and knows a fixed list of functions
// and operators, so nothing reaches DuckDB with a meaning that was not chosen for it. Security does
// not rest on this code: its output is checked and run like anything else that a user sends.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "pg/syntax/tree.h"
#include "pg/types.h"

namespace varve::pg {

// This is the release whose catalogue and behaviour clients may count on.
inline constexpr std::string_view kServerVersion = "14.0";

struct Table {
  struct Column {
    duck::Field stored;
    Type type;  // An array may be stored as its text.
  };

  std::string schema;
  std::string name;
  std::vector<Column> columns;
  Names key;  // It is empty unless the user sees all of it.
};

// It is a schema, a table, or a table's key as an index and a constraint.
struct Object {
  Oid oid;
  std::string schema;
  std::string name;  // It is empty for a schema.
  Names key;         // These two are set only for a key.
  std::string table;

  [[nodiscard]] std::string index_definition() const;
};

struct Argument {
  Oid type = kUnspecified;
  std::optional<std::string> text;  // It is in PostgreSQL's spelling, and empty for NULL.
};

// What a statement can ask of its connection.
struct Context {
  // Takes the parts of a name, and temporal clauses if they can change the table's columns.
  std::function<Result<Table>(const Names& name, const std::string& clauses)> table;
  std::function<Result<std::vector<Object>>()> objects;
  std::function<Result<std::string>(std::string_view name)> setting;
  // It does what set_config() does, once the statement has run.
  std::function<Status(const std::string& name, const std::string& value, bool is_local)> set;

  std::string user;
  std::string database;
  uint32_t process = 0;
  std::string zone;
  Names search_path;
  std::span<const Argument> arguments;  // Those that are not given are NULL.
};

struct Translation {
  std::string sql;
  std::vector<std::optional<std::string>> values;  // They stand for its $1, $2 and so on.
  std::vector<Member> columns;                     // A write has none.
};

// Fills in those of `inferred` that are unspecified and that the statement gives a type, even if it
// then fails.
Result<Translation> translate(const Statement& statement, const Context& context,
                              std::span<Oid> inferred = {});

}  // namespace varve::pg
