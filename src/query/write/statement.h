// INSERT, UPDATE and DELETE, read into the parts of the SELECT that finds their rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace varve::query {

struct WriteStatement {
  enum Verb : uint8_t { Insert, Update, Delete };

  Verb verb = Insert;
  std::string schema;
  std::string name;
  std::vector<std::string> columns;  // That it sets. Empty for an INSERT: all, in order.

  // SQL.
  std::string with;                 // Any WITH clause before it.
  std::string source;               // INSERT: the query or VALUES.
  std::vector<std::string> values;  // UPDATE: one for each column.
  std::string alias;                // UPDATE and DELETE: of the table,
  std::string from;                 // and all that follows FROM.

  // A form that Varve does not take. It matters only if the table turns out to be Varve's.
  Status fault;

  // In upper case.
  [[nodiscard]] std::string_view verb_name() const;
};

// Nothing unless it is such a statement, on a table named with its schema.
std::optional<WriteStatement> read_write(std::string_view sql);

Error write_error(std::string message, std::string hint);

}  // namespace varve::query
