// What one user's grants make of one table. This code writes SQL, and runs none.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "query/resolve.h"

namespace varve::query {

// A grant's `rows`, ready to run.
struct RowFilter {
  std::string sql;  // If it is empty, every row passes.
  // These are the columns that it names, which may include _owner.
  std::vector<std::string> columns;
};

class Policy {
 public:
  Policy(const config::Config& config, const config::User& user, const config::Table& settings,
         const table::Table& table);

  [[nodiscard]] const config::User& user() const { return *user_; }
  [[nodiscard]] const config::Table& table() const { return *table_; }
  [[nodiscard]] std::span<const config::Grant* const> grants() const { return grants_; }

  // Returns every column that the table has or had, and those that are declared for it.
  [[nodiscard]] std::span<const table::ColumnLife> known_columns() const { return known_; }

  // Returns the known column that varve.toml means by this name, or null if there is none.
  [[nodiscard]] const table::ColumnLife* find_known(std::string_view name) const;

  // Returns the mask under which a grant shows a column, or nothing if the grant does not cover the
  // column. A mask covers each column that has had its name, so that no new column can take it
  // away. A grant that masks anything covers a column which the table no longer has only by naming
  // it: that may be the masked one, under a former name.
  [[nodiscard]] std::optional<config::Mask> reveals(const config::Grant& grant,
                                                    const table::ColumnLife& column) const;
  [[nodiscard]] bool writes(const config::Grant& grant, const table::ColumnLife& column) const;

  // Tells whether every row that the user sees shows the column as it is.
  [[nodiscard]] bool is_plain(const table::ColumnLife& column) const;

  // Returns a policy with only the grants that show all of `columns` unmasked, as queries over
  // system time require.
  [[nodiscard]] Policy unmasked(std::span<const ShownColumn> columns) const;

  [[nodiscard]] bool needs_mask_key() const;

  // Returns the columns that exist for the user. One that some row shows hashed or cut is text.
  [[nodiscard]] Presentation presentation(std::span<const ShownColumn> columns) const;

  // Returns SQL that adds to versions (query/resolve.h) a boolean column verdict_name(g) for each
  // grant g, which says whether it covers the row. `filters` are in the order of the grants.
  [[nodiscard]] std::string judged_sql(std::string_view versions,
                                       std::span<const ShownColumn> columns,
                                       std::span<const RowFilter> filters) const;
  static std::string verdict_name(size_t grant);

  // Returns SQL for a cell of judged versions as the user sees it.
  [[nodiscard]] std::string cell_sql(const ShownColumn& column, size_t position,
                                     std::string_view mask_key) const;

  // Tells whether neighbouring versions that differ only in hidden cells are shown as one. Then
  // each row depends on every column.
  [[nodiscard]] bool merges_versions(std::span<const ShownColumn> columns,
                                     const Selection& selection) const;

  // Returns SQL for judged versions as the user sees them. The result has the columns of versions
  // again.
  [[nodiscard]] std::string visible_sql(std::string_view judged,
                                        std::span<const ShownColumn> columns,
                                        const Selection& selection,
                                        std::string_view mask_key) const;

 private:
  // Returns the masks that some row can show the column under, the most revealing first.
  [[nodiscard]] std::vector<config::Mask> masks_of(const table::ColumnLife& column) const;
  [[nodiscard]] bool shows_as_text(const table::ColumnLife& column) const;
  [[nodiscard]] std::string shown_under(config::Mask mask, const table::ColumnLife& column) const;
  [[nodiscard]] table::ColumnLife key_column(const std::string& name) const;
  [[nodiscard]] bool shows_key() const;
  [[nodiscard]] std::string identity_sql() const;
  [[nodiscard]] std::string verdict_sql(const RowFilter& filter,
                                        std::span<const ShownColumn> columns) const;

  const config::User* user_;
  const config::Table* table_;
  std::vector<const config::Grant*> grants_;
  std::vector<table::ColumnLife> known_;
  bool lineage_;
};

}  // namespace varve::query
