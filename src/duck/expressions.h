// SQL expressions over typed rows: a table's checks, skip_rows, deleted and from.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/row.h"

namespace varve::duck {

enum class Truth : uint8_t { False, True, Null, Failed };

// Each Expressions has a database of its own, with no access to files. It is safe to use from
// several threads.
class Expressions {
 public:
  // Returns the names of the columns that an expression mentions. It fails with a usage error
  // unless that is one expression, with no subquery and nothing volatile.
  static Result<std::vector<std::string>> columns_in(std::string_view expression);

  enum Wanted : uint8_t { Condition, AnyValue };

  // Fails with a usage error unless each expression gives what is wanted from `columns`, which are
  // matched without case.
  static Result<std::unique_ptr<Expressions>> compile(std::vector<std::string> expressions,
                                                      std::vector<Column> columns,
                                                      Wanted wanted = Condition);
  virtual ~Expressions() = default;

  // Returns the truth of each expression for each row (base/row.h). That of expression e for row r
  // is at r * expressions + e. An expression that raises an error for a row, as a cast can, is
  // Failed for that row alone.
  virtual Result<std::vector<Truth>> evaluate(std::span<const std::string_view> rows) = 0;

  // Returns a row for each row, in which the value of expression e is text with the id 2e. If the
  // expression raises an error for the row, there is an empty cell with the id 2e + 1 instead.
  virtual Result<std::vector<std::string>> texts(std::span<const std::string_view> rows) = 0;
};

}  // namespace varve::duck
