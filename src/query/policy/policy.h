// What one user's grants make of one table. Pure: it writes SQL, and runs none.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "history/resolve.h"

namespace varve::query {

// A grant's `rows`, ready to run.
struct RowFilter {
  std::string sql;                   // Empty: every row.
  std::vector<std::string> columns;  // That it names; _owner among them.
};

class Policy {
 public:
  Policy(const config::Config& config, const config::User& user, const config::Table& settings,
         const history::Table& table);

  [[nodiscard]] const config::User& user() const { return *user_; }
  [[nodiscard]] const config::Table& table() const { return *table_; }
  [[nodiscard]] std::span<const config::Grant* const> grants() const { return grants_; }

  // Every column that the table has or had, and those that are declared for it.
  [[nodiscard]] std::span<const history::ColumnLife> known_columns() const { return known_; }

  // The one of those that varve.toml means by this name; null if there is none.
  [[nodiscard]] const history::ColumnLife* find_known(std::string_view name) const;

  // Nothing if the grant does not cover the column. A mask covers each column that has had its
  // name, so that no new column can take it away. A grant that masks anything covers a column which
  // the table no longer has only by naming it: that may be the masked one, under a former name.
  [[nodiscard]] std::optional<config::Mask> reveals(const config::Grant& grant,
                                                    const history::ColumnLife& column) const;
  [[nodiscard]] bool writes(const config::Grant& grant, const history::ColumnLife& column) const;

  // Whether every row that the user sees shows the column as it is.
  [[nodiscard]] bool is_plain(const history::ColumnLife& column) const;

  // With only the grants that show all of `columns` unmasked, as system time needs.
  [[nodiscard]] Policy unmasked(std::span<const history::ShownColumn> columns) const;

  [[nodiscard]] bool needs_mask_key() const;

  // The columns that exist for the user. One that some row shows hashed or cut is text.
  [[nodiscard]] history::Presentation presentation(
      std::span<const history::ShownColumn> columns) const;

  // Versions (history/resolve.h), with a boolean column verdict_name(g) that says whether grant g
  // covers the row. `filters` are in the order of the grants.
  [[nodiscard]] std::string judged_sql(std::string_view versions,
                                       std::span<const history::ShownColumn> columns,
                                       std::span<const RowFilter> filters) const;
  static std::string verdict_name(size_t grant);

  // A cell of judged versions as the user sees it.
  [[nodiscard]] std::string cell_sql(const history::ShownColumn& column, size_t position,
                                     std::string_view mask_key) const;

  // Judged versions as the user sees them, and as versions again.
  [[nodiscard]] std::string visible_sql(std::string_view judged,
                                        std::span<const history::ShownColumn> columns,
                                        const history::Selection& selection,
                                        std::string_view mask_key) const;

 private:
  // The masks that some row can show the column under, the most revealing first.
  [[nodiscard]] std::vector<config::Mask> masks_of(const history::ColumnLife& column) const;
  [[nodiscard]] bool shows_as_text(const history::ColumnLife& column) const;
  [[nodiscard]] std::string shown_under(config::Mask mask, const history::ColumnLife& column) const;
  [[nodiscard]] history::ColumnLife key_column(const std::string& name) const;
  [[nodiscard]] bool shows_key() const;
  [[nodiscard]] std::string identity_sql() const;
  [[nodiscard]] std::string verdict_sql(const RowFilter& filter,
                                        std::span<const history::ShownColumn> columns) const;

  const config::User* user_;
  const config::Table* table_;
  std::vector<const config::Grant*> grants_;
  std::vector<history::ColumnLife> known_;
  bool lineage_;
};

}  // namespace varve::query
