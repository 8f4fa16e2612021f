// How the columns of files become the columns of a table (rule 3).
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "table/identity.h"

namespace varve::load {

// What one column of a file is to the table.
struct Target {
  table::TableColumn column;  // Its id is 0 if the column is excluded.
  std::string folded;         // This is the folded name that settings are matched against.
  std::string in_file;        // This is what the file calls the column, folded.
  bool is_key = false;
  bool has_other_names = false;  // An alias or another case can name it twice in one record.
  bool orders = false;           // It is the time column, or one of the sequence.
  bool is_vital = false;         // It orders, and may not be NULL.
  bool is_hidden = false;        // It is stored, but is no part of the row.
  bool is_origin = false;        // It tells where the record came from (base/origin.h).
  std::string renamed_to;  // If the file uses a column's former name, this is its present name.
  const formats::Spelling* spelling = nullptr;  // It points into the table's settings.
};

// Gives each name its id. An id that no loaded file comes to use is forgotten with the load.
class ColumnRegistry {
 public:
  // A column that keeps its type, or is widened, keeps its ids even in a rebuild, so that unchanged
  // rows stay as they are.
  // `unstored` is a schema version that another task of a split load has arrived at, or null.
  ColumnRegistry(const config::Table& table, std::span<const table::SchemaVersion> schemas,
                 const table::SchemaVersion* unstored = nullptr);

  // Gives the key's columns the next ids, if they have none. A key's hash depends on its ids, so
  // the tasks of a split load do this to agree on them, whichever file each meets first.
  void put_key_first() {
    for (const std::string& name : table_.semantics.key) target(name);
  }

  // It is safe to call from several threads.
  Target target(std::string_view spelling);

  // Returns the table's last schema version with its columns renamed and widened as today's
  // settings say.
  [[nodiscard]] table::SchemaVersion altered(table::SchemaVersion stored) const;

  [[nodiscard]] const table::ColumnLives& lives() const { return lives_; }

 private:
  void know(std::string_view name);
  std::string known_spelling(std::string_view name);

  const config::Table& table_;
  table::ColumnLives lives_;
  std::mutex mutex_;
  std::map<std::string, table::TableColumn> columns_;  // The keys are folded names.
  // The keys are names as fold_case gives them.
  std::map<std::string, std::vector<std::string>> spellings_;
  ColumnId next_id_ = 1;
};

// Tells whether SQL adds a column of this name to the table's own.
bool is_reserved(const std::string& folded, const config::Table& table);

Error named_twice(const Column& column);

Error under_former_name(const Target& target);

// Refuses a file that has a column under a former name alone. Taken as a new column, the values
// would escape the grants of the column that they belong to.
Status check_former_names(std::span<const Target> in_file);

// Tells whether the table's files may differ in their columns, judging by its settings and this
// file's columns.
bool columns_may_vary(const config::Table& table, std::span<const Target> in_file);

// How far a file of changes may stray from the table's columns, since a delete needs only its key.
struct Leeway {
  bool only_deletes = false;        // No record of the file gives a row, so it may lack any column.
  std::span<const Column> markers;  // These may come and go, as a member that only deletes have.
};

// Checks the columns of a file that goes by `table_name`, and adds those that are new to `schema`.
Status admit_columns(table::SchemaVersion& schema, const config::Table& table,
                     const std::string& table_name, std::span<const Target> in_file,
                     const Leeway& leeway = {});

}  // namespace varve::load
