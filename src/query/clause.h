// Reading the temporal clauses: a table's name, FOR VALID_TIME, SYSTEM_TIME or MARK…, and an alias.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"
#include "duck/token_tree.h"

namespace varve::query {

struct Clause {
  enum Form : uint8_t { None, AsOf, FromTo, Between, All };

  Form form = None;
  duck::TokenTree first;  // These two are the clause's times.
  duck::TokenTree second;

  // It is set if the clause may name a column of another table, and so give each row its own time.
  bool names_column = false;
};

struct Reference {
  std::string schema;  // It is empty if the name has none.
  std::string name;
  Clause valid;
  Clause system;
  Clause mark;  // Its form is AsOf, and in place of a time it has the mark's name.

  // These three are positions of tokens.
  size_t begin = 0;        // It is the name's first token.
  size_t clauses_end = 0;  // It is just past the last clause.
  size_t end = 0;          // It is just past the alias and its columns, if there are any.
  std::optional<std::string> alias;
};

// Returns the last reference that has a clause. Being last, it has no other clause inside its own.
Result<std::optional<Reference>> last_reference(const duck::TokenTree& tokens);

Error clause_error(std::string message, std::string hint);

// Returns a usage error with the place in the query at which the user wrote token `i`, if they did.
Error at_token(Error error, const duck::TokenTree& tokens, size_t i);

// Tells whether token `i` starts a join, or a part of a query that follows FROM.
bool starts_join(const duck::TokenTree& tokens, size_t i);
bool ends_from(const duck::Token& token);

}  // namespace varve::query
