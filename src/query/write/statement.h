// INSERT, UPDATE and DELETE, read into the parts of the SELECT that finds their rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "duck/token_tree.h"

namespace varve::query {

struct WriteStatement {
  enum Verb : uint8_t { Insert, Update, Delete };

  Verb verb = Insert;
  std::string schema;  // It is empty if the name has none.
  std::string name;
  // These are the columns that it sets. For an INSERT, none means all of them in order.
  std::vector<std::string> columns;

  duck::TokenTree with;                 // It is the WITH clause before the statement, if any.
  duck::TokenTree source;               // For an INSERT, it is the query or VALUES.
  std::vector<duck::TokenTree> values;  // For an UPDATE, there is one for each column.
  duck::TokenTree alias;                // For an UPDATE or DELETE, it is the table's alias.
  duck::TokenTree from;                 // For an UPDATE or DELETE, it is all that follows FROM.

  // It holds an error if the statement has a form that Varve does not take. That matters only if
  // the table turns out to be Varve's.
  Status fault;

  // Returns the verb in upper case.
  [[nodiscard]] std::string_view verb_name() const;
};

// Returns nothing unless the statement is an INSERT, UPDATE or DELETE.
std::optional<WriteStatement> read_write(const duck::TokenTree& tokens);

Error write_error(std::string message, std::string hint);

}  // namespace varve::query
