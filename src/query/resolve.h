// The one place that knows what versions and ends mean: from a table's files to the SQL of t,
// t__history, t__audit, t__events and t__changes at given times.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/table.h"
#include "table/identity.h"
#include "table/table.h"

namespace varve::query {

// What a query asks of one axis of time.
struct Period {
  enum Kind : uint8_t { Default, AsOf, Range };

  Kind kind = Default;
  Instant from = kBeginning;  // For AsOf, this is the instant.
  Instant to = kForever;      // A Range selects what overlaps [from, to).

  static Period as_of(std::optional<Instant> time) { return time ? Period{AsOf, *time} : Period{}; }
  static Period all() { return {Range}; }

  auto operator<=>(const Period&) const = default;
};

enum class View : uint8_t { Rows, History, Audit, Events, Changes };
inline constexpr View kViews[] = {View::Rows, View::History, View::Audit, View::Events,
                                  View::Changes};

// Returns what follows the table's name in SQL: "", "__history" and so on.
std::string_view view_suffix(View view);

// By default valid time is "no end" for Rows and all of it otherwise; system time is all of it for
// Audit and Changes, and the last load otherwise. Events takes no range of system time.
struct Selection {
  View view = View::Rows;
  Period valid;
  Period system;
  Instant known_until = kForever;  // The loads after this one count as never made.

  // Returns the last system time that the answer knows of.
  [[nodiscard]] Instant believed_at() const {
    const bool is_past = system.kind == Period::AsOf && view != View::Audit;
    return std::min(known_until, is_past ? system.from : kForever);
  }
  [[nodiscard]] bool shows_valid_time() const {
    return view != View::Rows || valid.kind == Period::Range;
  }
  [[nodiscard]] bool shows_system_time() const {
    return view == View::Audit || view == View::Changes || system.kind == Period::Range;
  }
  [[nodiscard]] bool shows_lineage() const { return view == View::History || view == View::Audit; }

  auto operator<=>(const Selection&) const = default;
};

struct ShownColumn {
  std::string name;
  Type type;
  table::ColumnLife life;
  std::string first_name;
  // There are several if the column was widened or stored anew, and none if it is all NULL.
  std::vector<Column> stored;
  std::vector<Type> narrower;  // These are the types that it was widened from, narrowest first.
  bool is_shown = true;        // If it is false, the column is there only for grants to judge by.

  // Tells whether varve.toml means this column by `other`.
  [[nodiscard]] bool is_named(std::string_view other) const { return life.is_named(other); }

  // Returns SQL for a value as text, in the spelling of the column's narrowest type that holds it.
  // What is hashed or cut from this text stays the same when the column is widened.
  [[nodiscard]] std::string stable_text_sql(std::string_view value) const;
};

// Returns the table's own columns as of the selection's system time. If the selection shows system
// time, it returns every column that the table has ever had, under its last name, and as text if a
// rebuild changed its type. Of those, Changes shows only the columns of History, in their types.
std::vector<ShownColumn> columns_of(const table::Table& table, const config::Table& settings,
                                    const Selection& selection);

// Returns the column that varve.toml means by `name`, or null if it is not among these.
const ShownColumn* find_column(std::span<const ShownColumn> columns, std::string_view name);

// A table, with the path or URL at which DuckDB finds its folder. That ends in `/`.
struct Stored {
  const table::Table& table;
  std::string folder;
};

// The SQL for a selection is present(versions(...)). Policies put their own step between the two.
//
// Versions have the columns value_name(0), value_name(1)… and key_high, key_low, valid_from,
// valid_to, system_from, system_to, file and record. They include all that the selection shows; a
// period is exact only if the selection shows it. For Changes, system_from is the time of the
// change, and system_to is NULL unless that retracts the version.
std::string value_name(size_t position);
std::string versions_sql(const Stored& stored, std::span<const ShownColumn> columns,
                         const Selection& selection);

// Returns a record's owner as an expression over versions. It is empty if the table has no owner.
std::string owner_sql(const config::Table& settings, std::span<const ShownColumn> columns);

struct ResultColumn {
  std::string name;
  Type type;
  std::string sql;  // It is an expression over versions.
  bool is_list = false;

  // For one of the table's own columns, these give its identity across system times, and whether it
  // tells entities apart for whoever is shown it.
  ColumnId identity = 0;
  bool is_key = false;
};

// What is shown of the versions.
struct Presentation {
  std::vector<ResultColumn> own;
  bool lineage = true;
  std::string owner;  // It is what owner_sql() returns.
};

// Returns a column that shows the value at `position` of versions unchanged.
ResultColumn result_column(const config::Table& settings, const ShownColumn& column,
                           size_t position);

// Presents every column, as the table's owner sees them.
Presentation full_presentation(const config::Table& settings, std::span<const ShownColumn> columns);

// A column of the table's own gets a number if it has the name of one that Varve adds.
std::vector<ResultColumn> result_columns(const Presentation& presentation,
                                         const Selection& selection);
std::string present_sql(std::string_view versions, const Presentation& presentation,
                        const Selection& selection);

}  // namespace varve::query
