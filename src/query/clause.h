// Reading the temporal clauses: a table's name, FOR VALID_TIME or SYSTEM_TIME…, and an alias.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"
#include "duck/tokens.h"

namespace varve::query {

struct Clause {
  enum Form : uint8_t { None, AsOf, FromTo, Between, All };

  Form form = None;
  std::string first;  // SQL.
  std::string second;

  // Whether it may name a column of another table, and so give each row its own time.
  bool names_column = false;
};

struct Reference {
  std::string schema;  // Empty if the name has none.
  std::string name;
  Clause valid;
  Clause system;

  // Positions of tokens.
  size_t begin = 0;        // The name's first.
  size_t clauses_end = 0;  // After the last clause.
  size_t end = 0;          // After the alias and its columns, if there are any.
  std::optional<std::string> alias;
};

// The last reference that has a clause, which thus has none inside its own.
Result<std::optional<Reference>> last_reference(const duck::Tokens& tokens);

Error clause_error(std::string message, std::string hint);

// Whether token `i` starts a join, or a part of a query that follows FROM.
bool starts_join(const duck::Tokens& tokens, size_t i);
bool ends_from(const duck::Token& token);

}  // namespace varve::query
