// A table's columns and the meaning of its rows, as they stood from some load on.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "config/table.h"
#include "table/column.h"

namespace varve::table {

// Maps each name that a table's files go by to the columns of those files, given by first_id() in
// ascending order.
using Layouts = std::map<std::string, std::vector<ColumnId>>;

struct SchemaVersion {
  Instant since = 0;
  std::vector<TableColumn> columns;  // They are in the order that SQL shows.
  Layouts layouts;
  config::TableSemantics semantics;

  // It maps each former name or alias of an excluded column, folded, to the column's name. It is
  // set at the commit.
  std::map<std::string, std::string> excluded_names;

  // Finds a column by name, ignoring case and outer spaces. It returns null if there is none.
  [[nodiscard]] const TableColumn* find(std::string_view name) const;

  // Returns the columns that are part of a row, which are all but those that `semantics` hides.
  [[nodiscard]] std::vector<TableColumn> shown_columns() const;
};

// Returns the schema of a table before its first load, which has the key and the declared columns.
SchemaVersion declared_schema(const config::Table& table);

std::string schemas_to_json(std::span<const SchemaVersion> schemas);

// Schema versions of format 1 have no identities, and get those that their ids and names imply.
Result<std::vector<SchemaVersion>> schemas_from_json(std::string_view text);

}  // namespace varve::table
