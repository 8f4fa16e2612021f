// What makes a column the same column in two schema versions, and which column a name in varve.toml
// means.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/table.h"
#include "table/schema_version.h"

namespace varve::table {

// Gives the columns of a new schema version their identities, from the schema versions before it.
class ColumnLinker {
 public:
  // Names are compared through the aliases of `settings`.
  explicit ColumnLinker(const config::Table& settings) : settings_(settings) {}

  // Takes the next of the earlier schema versions, which must be linked already and outlive this.
  void remember(const SchemaVersion& schema);

  // Identifies each column with the earlier one that was stored under its id. Failing that, as
  // after a rebuild that changed its type, it picks the one that last had its name, unless another
  // column is already linked to that.
  void link(SchemaVersion& schema) const;

 private:
  void link_excluded(SchemaVersion& schema) const;

  const config::Table& settings_;
  std::map<std::string, std::string> excluded_names_;
  std::map<ColumnId, const TableColumn*> by_id_;
  std::map<std::string, const TableColumn*> by_name_;
};

// One column over the whole life of its table.
struct ColumnLife {
  TableColumn last;  // This is the column as of the latest schema version that has it.
  // These are all the names that varve.toml can use for it, folded.
  std::vector<std::string> names;
  size_t first_schema = 0;
  size_t last_schema = 0;
  bool is_current = true;  // It is false once a rebuild or a withdrawal has left the column out.

  [[nodiscard]] bool is_named(std::string_view name) const;

  // Unlike is_named(), it is also true of a name that another column has since taken.
  [[nodiscard]] bool has_had_name(std::string_view name) const;

  // Tells whether `other` began after this column ended. It may then be the same column under a new
  // name, with no alias to say so.
  [[nodiscard]] bool ended_before(const ColumnLife& other) const {
    return last_schema < other.first_schema;
  }
};

// Describes a column that no schema version has, such as one that is declared and yet to come.
ColumnLife unstored_column(const config::Table& settings, const std::string& name);

// Every column that a table has or had. A name means the column that had it last, so a former name
// goes on meaning its column until another column takes it.
class ColumnLives {
 public:
  // A table with no schema versions has its declared columns.
  ColumnLives(std::span<const SchemaVersion> schemas, const config::Table& settings);

  [[nodiscard]] std::span<const ColumnLife> all() const { return lives_; }

  // `column` must belong to one of the schema versions.
  [[nodiscard]] const ColumnLife& of(const TableColumn& column) const {
    return lives_[by_identity_.at(column.identity)];
  }

  // Returns null if no column ever had this name, or an alias of it.
  [[nodiscard]] const ColumnLife* find(std::string_view name) const;

  // These return what today's settings call a column, given its life or any name for it.
  [[nodiscard]] std::string present_name(const ColumnLife& life) const {
    return settings_.resolve_alias(life.last.name);
  }
  [[nodiscard]] std::string present_name(std::string_view name) const;

  // Returns the present column that was renamed from `name`, provided that no alias records the
  // renaming any more, and otherwise null. Another column may have the name now.
  [[nodiscard]] const ColumnLife* renamed_from(std::string_view name) const;

  // Tells whether renamed_from() knows any name.
  [[nodiscard]] bool has_former_names() const { return !renamed_.empty(); }

  // Returns a rule's tokens with each column under its present name, for comparing two spellings of
  // it.
  [[nodiscard]] std::vector<std::string> plain_rule(std::string_view sql) const;

 private:
  void meet(const TableColumn& column, size_t schema, bool is_current);

  const config::Table& settings_;
  std::vector<ColumnLife> lives_;
  std::map<ColumnId, size_t> by_identity_;

  struct Holder {
    size_t life;
    size_t schema;  // It is the last schema version in which the column had the name.
  };
  std::map<std::string, Holder> by_name_;
  std::map<std::string, size_t> renamed_;
  std::map<std::string, std::string> excluded_names_;
};

}  // namespace varve::table
