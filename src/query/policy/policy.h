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
  Policy(const config::Config& config, const config::User& user, const config::Table& table);

  [[nodiscard]] const config::User& user() const { return *user_; }
  [[nodiscard]] const config::Table& table() const { return *table_; }
  [[nodiscard]] std::span<const config::Grant* const> grants() const { return grants_; }

  // Whether two names are of one column: by case, outer spaces and the table's aliases.
  [[nodiscard]] bool same_column(std::string_view a, std::string_view b) const;

  // Nothing if the grant does not cover the column.
  [[nodiscard]] std::optional<config::Mask> reveals(const config::Grant& grant,
                                                    std::string_view column) const;
  [[nodiscard]] bool writes(const config::Grant& grant, std::string_view column) const;

  // Whether every row that the user sees shows the column as it is.
  [[nodiscard]] bool is_plain(std::string_view column) const;

  // With only the grants that show all of `columns` unmasked, as system time needs.
  [[nodiscard]] Policy unmasked(std::span<const history::ShownColumn> columns) const;

  [[nodiscard]] bool needs_mask_key() const;

  // The columns that exist for the user. One that some row shows hashed or cut is text.
  [[nodiscard]] history::Presentation presentation(
      std::span<const history::ShownColumn> columns) const;

  // Versions (history/resolve.h), with a boolean column verdict_name(g) that says whether grant g
  // covers the row. `filters` are in the order of the grants. `today` gives the types that they
  // were written for.
  [[nodiscard]] std::string judged_sql(std::string_view versions,
                                       std::span<const history::ShownColumn> columns,
                                       std::span<const history::ShownColumn> today,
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
  [[nodiscard]] std::vector<config::Mask> masks_of(std::string_view column) const;
  [[nodiscard]] bool shows_as_text(std::string_view column) const;
  [[nodiscard]] std::string shown_under(config::Mask mask, std::string_view column) const;
  [[nodiscard]] std::string identity_sql() const;

  const config::User* user_;
  const config::Table* table_;
  std::vector<const config::Grant*> grants_;
  bool lineage_;
};

}  // namespace varve::query
