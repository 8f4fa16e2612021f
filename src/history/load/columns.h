// How the columns of files become the columns of a table (rule 3).
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "history/identity.h"

namespace varve::history {

// What one column of a file is to the table.
struct Target {
  TableColumn column;   // Its id is 0 if it is excluded.
  std::string folded;   // Its name, as settings are matched against it.
  std::string in_file;  // What the file calls it, folded.
  bool is_key = false;
  bool has_aliases = false;
  bool is_vital = false;   // The time or the sequence, which may not be NULL.
  bool is_origin = false;  // It tells where the record came from (base/origin.h).
  std::string renamed_to;  // If the name is a column's former one: what that is called now.
};

// Gives each name its id. An id that no loaded file comes to use is forgotten with the load.
class ColumnRegistry {
 public:
  // A column that keeps its type, or is widened, keeps its ids even in a rebuild, so that unchanged
  // rows stay as they are.
  // `unstored` is a shape that another task of a split load has arrived at, or null.
  ColumnRegistry(const config::Table& table, std::span<const Shape> shapes,
                 const Shape* unstored = nullptr);

  // Safe to call from several threads.
  Target target(std::string_view name_in_file);

  // The table's last shape under today's settings: with its columns renamed and widened.
  [[nodiscard]] Shape altered(Shape stored) const;

  [[nodiscard]] const ColumnLives& lives() const { return lives_; }

 private:
  const config::Table& table_;
  ColumnLives lives_;
  std::mutex mutex_;
  std::map<std::string, TableColumn> columns_;  // By folded name.
  ColumnId next_id_ = 1;
};

// Whether SQL adds a column of this name to the table's own.
bool is_reserved(const std::string& folded, const config::Table& table);

Error named_twice(const Column& column);

Error under_former_name(const Target& target);

// Refuses a file that has a column under a former name alone. Taken as a new column, the values
// would escape the grants of the column that they belong to.
Status check_former_names(std::span<const Target> in_file);

// Whether the table's files may each have other columns, as this one's show.
bool columns_may_vary(const config::Table& table, std::span<const Target> in_file);

// Checks the columns of a file that goes by `table_name`, and adds those that are new to `shape`.
Status admit_columns(Shape& shape, const config::Table& table, const std::string& table_name,
                     std::span<const Target> in_file);

}  // namespace varve::history
