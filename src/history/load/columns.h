// How the columns of files become the columns of a table (rule 3).
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "history/shape.h"

namespace varve::history {

// What one column of a file is to the table.
struct Target {
  Column column;       // Its id is 0 if it is excluded.
  std::string folded;  // Its name, as settings are matched against it.
  bool is_key = false;
  bool is_vital = false;   // The time or the sequence, which may not be NULL.
  bool is_origin = false;  // It tells where the record came from (base/origin.h).
};

// Gives each name its id. An id that no loaded file comes to use is forgotten with the load.
class ColumnRegistry {
 public:
  // A rebuild keeps the id of a column that keeps its type, so that unchanged rows stay as they
  // are.
  ColumnRegistry(const config::Table& table, std::span<const Shape> shapes);

  // Safe to call from several threads.
  Target target(std::string_view name_in_file);

 private:
  const config::Table& table_;
  std::mutex mutex_;
  std::map<std::string, ColumnId> ids_;
  ColumnId next_id_ = 1;
};

// Whether SQL adds a column of this name to the table's own.
bool is_reserved(const std::string& folded, const config::Table& table);

Error named_twice(const Column& column);

// The table's present shape under today's settings, or an empty one to start from.
Shape starting_shape(const config::Table& table, const Shape* stored);

// Checks the columns of a file that goes by `table_name`, and adds those that are new to `shape`.
Status admit_columns(Shape& shape, const config::Table& table, const std::string& table_name,
                     std::span<const Target> in_file);

}  // namespace varve::history
