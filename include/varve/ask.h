// What Project::ask takes and gives.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "varve/arrow_c.h"
#include "varve/error.h"
#include "varve/time.h"

#pragma GCC visibility push(default)
namespace varve {

// Says when, and as whom, the history is looked at.
struct Viewpoint {
  std::optional<Instant> valid_time;   // The rows are those that were true then.
  std::optional<Instant> system_time;  // They are as Varve believed them then.

  // Only what this user's grants show is seen. Without a user, the SQL is the owner's, who sees
  // everything and may read and write files. Paths in SQL start from the process's own folder.
  std::optional<std::string> user;

  // Tables and views are as this mark has them. Its valid time counts unless one is given.
  std::string mark;
};

// A value for $1, $2 and so on. It is never read as SQL.
struct Parameter {
  std::optional<std::string> text;  // Without a text, the value is NULL.
  std::string type;  // This is a SQL type, such as DATE. If it is empty, its place decides.
};

struct Question {
  std::string sql;  // It is in DuckDB's dialect. The owner may send several statements.
  std::vector<Parameter> parameters;
  Viewpoint viewpoint;
  Duration time_limit = 0;  // It runs until the last row has been read. 0 means none.

  // A value that the SQL does not use is refused, as the sign of a lost WHERE, unless this is set.
  bool allows_unused_parameters = false;
};

// The rows of a query. They are computed as they are read, so they can be read once, and a query
// can fail after some have come. An Answer may outlive its Project.
class Answer {
 public:
  enum class Format { Table, Csv, Json, JsonLines, Parquet, Arrow };

  class Rows;
  explicit Answer(std::shared_ptr<Rows> rows) : rows_(std::move(rows)) {}

  // Returns the lake file that an INSERT, UPDATE or DELETE added, or else an empty string. The one
  // row of such a statement has the `count` of the rows that it touched.
  [[nodiscard]] std::string written_file() const;

  // Fills `stream`, which the caller must release. Its types are Arrow's plain ones, with no
  // extensions. If the query fails, get_last_error has the error's code in brackets.
  [[nodiscard]] Status to_arrow(ArrowArrayStream* stream) &&;

  // Writes all the rows to an open file or pipe. Format::Arrow is an Arrow IPC stream.
  [[nodiscard]] Status write(Format format, std::FILE* file) &&;

 private:
  std::shared_ptr<Rows> rows_;
};

}  // namespace varve
#pragma GCC visibility pop
