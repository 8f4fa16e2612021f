// What makes a column the same column in two shapes, and which column a name in varve.toml means.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/table.h"
#include "history/shape.h"

namespace varve::history {

// Gives the columns of a new shape their identities, from the shapes before it.
class ColumnLinker {
 public:
  // Names are compared through the aliases of `settings`.
  explicit ColumnLinker(const config::Table& settings) : settings_(settings) {}

  // Takes the next of the earlier shapes, which must be linked already and outlive this.
  void remember(const Shape& shape);

  // A column is the earlier one that was stored under its id. Failing that, as after a rebuild
  // that changed its type, it is the one that last had its name, unless another column is that one.
  void link(Shape& shape) const;

 private:
  void link_excluded(Shape& shape) const;

  const config::Table& settings_;
  std::map<std::string, std::string> excluded_names_;
  std::map<ColumnId, const TableColumn*> by_id_;
  std::map<std::string, const TableColumn*> by_name_;
};

// One column over the whole life of its table.
struct ColumnLife {
  TableColumn last;                // As the latest shape that has it.
  std::vector<std::string> names;  // Folded: all that varve.toml can mean it by.
  size_t first_shape = 0;
  size_t last_shape = 0;
  bool is_current = true;  // False once a rebuild or a withdrawal has left it out.

  [[nodiscard]] bool is_named(std::string_view name) const;

  // Also true of a name that another column has taken since.
  [[nodiscard]] bool has_had_name(std::string_view name) const;

  // Whether `other` may be this column come back under another name, with no alias to say so.
  [[nodiscard]] bool ended_before(const ColumnLife& other) const {
    return last_shape < other.first_shape;
  }
};

// A column that no shape has, such as one that is declared and yet to come.
ColumnLife unstored_column(const config::Table& settings, const std::string& name);

// Every column that a table has or had. A name means the column that had it last, so a former name
// goes on meaning its column until another column takes it.
class ColumnLives {
 public:
  // A table with no shapes has its declared columns.
  ColumnLives(std::span<const Shape> shapes, const config::Table& settings);

  [[nodiscard]] std::span<const ColumnLife> all() const { return lives_; }

  // `column` must be one of the shapes'.
  [[nodiscard]] const ColumnLife& of(const TableColumn& column) const {
    return lives_[by_identity_.at(column.identity)];
  }

  // Null if no column ever had this name, or an alias of it.
  [[nodiscard]] const ColumnLife* find(std::string_view name) const;

  // What today's settings call a column, or the column that `name` means.
  [[nodiscard]] std::string present_name(const ColumnLife& life) const {
    return settings_.resolve_alias(life.last.name);
  }
  [[nodiscard]] std::string present_name(std::string_view name) const;

  // The present column that was renamed from `name`, if no alias says so any more, whether or not
  // another has the name now. Otherwise null.
  [[nodiscard]] const ColumnLife* renamed_from(std::string_view name) const;

  // Whether renamed_from() knows any name.
  [[nodiscard]] bool has_former_names() const { return !renamed_.empty(); }

  // A rule's tokens with each column under its present name, for comparing two spellings of it.
  [[nodiscard]] std::vector<std::string> plain_rule(std::string_view sql) const;

 private:
  void meet(const TableColumn& column, size_t shape, bool is_current);

  const config::Table& settings_;
  std::vector<ColumnLife> lives_;
  std::map<ColumnId, size_t> by_identity_;

  struct Holder {
    size_t life;
    size_t shape;  // The last in which it had the name.
  };
  std::map<std::string, Holder> by_name_;
  std::map<std::string, size_t> renamed_;
  std::map<std::string, std::string> excluded_names_;
};

}  // namespace varve::history
