// One [tables."source/table"] section of varve.toml.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "base/type.h"
#include "config/schedule.h"
#include "formats/options.h"

namespace varve::config {

class Section;
struct Pull;

struct TableName {
  std::string source;
  std::string table;

  // Reads "source/table". It returns nothing unless both are names that the lake's files can carry.
  static std::optional<TableName> parse(std::string_view text);
  [[nodiscard]] std::string text() const { return source + "/" + table; }

  // These return the names as SQL knows them, unquoted and with `_` for `-`.
  [[nodiscard]] std::string sql_schema() const;
  [[nodiscard]] std::string sql_table() const;

  auto operator<=>(const TableName&) const = default;
};

// Tells whether a schema in SQL is one of Varve's own.
bool is_reserved_schema(std::string_view schema);

enum class Mode { Snapshot, Changes, Append };
std::string_view mode_name(Mode mode);
std::optional<Mode> parse_mode(std::string_view name);

template <class T>
using Named = std::vector<std::pair<std::string, T>>;  // Entries keep the file's order.

// The settings that, with the columns' types, say what a table's rows mean. Changing one takes a
// rebuild. Column names are as the user spelled them; compare them with fold_name.
struct TableSemantics {
  Mode mode = Mode::Snapshot;
  std::vector<std::string> key;
  std::string time;
  std::vector<std::string> sequence;  // These are its columns, without `_record`.
  std::string deleted;                // It is a SQL condition that marks a record as a deletion.
  std::vector<std::string> exclude;
  bool timed_deliveries = false;  // It is set by valid_time = "timestamp".
  Named<std::string> derived;     // It holds the SQL of each column that has `from`.
  bool in_file_order = false;     // `sequence` ends with `_record`.
  std::string truncated;          // It is a SQL condition that marks a record as ending every row.
  bool partial_updates = false;
  std::vector<std::string> unchanged_values;
  bool is_debezium = false;

  // These columns are stored, because they order the events, but are no part of a row. They are
  // the `time` and `sequence` columns that varve.toml excludes, and those of base/debezium.h.
  std::vector<std::string> hidden;

  [[nodiscard]] bool hides(std::string_view column) const;

  // Returns the `time` column, if there is one, and then the `sequence` columns.
  [[nodiscard]] std::vector<std::string> ordering_columns() const;

  // Returns `sequence` as varve.toml has it.
  [[nodiscard]] std::vector<std::string> stated_sequence() const;
  void state_sequence(std::vector<std::string> names);

  // Tells whether a record can leave some of its row's values as they were.
  [[nodiscard]] bool keeps_values() const {
    return partial_updates || !unchanged_values.empty() || is_debezium;
  }

  // Tells whether an event is passed over if an earlier one of its key has a higher sequence.
  [[nodiscard]] bool goes_by_sequence() const { return time.empty() && !sequence.empty(); }

  // Tells whether what an event does can depend on the events before it.
  [[nodiscard]] bool looks_back() const { return keeps_values() || goes_by_sequence(); }

  [[nodiscard]] bool may_truncate() const { return !truncated.empty() || is_debezium; }
};

// A condition over the table as a delivery would leave it, and as it was before.
struct Guard {
  std::string name;
  std::string sql;
  bool only_warns = false;
  std::string file;  // `file` and `line` say where its section is in the settings.
  uint64_t line = 0;
};

struct Table {
  TableName name;
  std::string file;  // `file` and `line` say where the table's section is in the settings.
  uint64_t line = 0;
  TableSemantics semantics;
  Named<Type> columns;
  Named<std::vector<std::string>> aliases;
  std::vector<std::string> continues;

  bool evolve = false;
  bool pad_short_rows = false;
  bool null_bad_values = false;
  bool takes_equal_repeats = false;  // It is set by on_repeated_key = "identical".
  bool null_time_is_day = false;
  double max_deleted = 0.5;
  uint64_t max_bad_records = 0;
  uint64_t parts = 0;
  std::vector<std::string> checks;  // Each is a SQL condition that records must meet.
  std::string skip_rows;            // This SQL condition chooses the records to skip.
  std::vector<Guard> guards;

  // These say whether varve.toml gives these settings. `ingest` has more lenient defaults for them
  // than a load, because error records and the union of columns are what a dataset promises.
  bool states_max_bad_records = false;
  bool states_on_schema_change = false;

  // It has only what varve.toml states. load::read_options adds what the table's columns say.
  formats::ReadOptions reading;
  std::shared_ptr<const Pull> pull;  // It is null unless the table has a source to pull from.

  Schedule schedule;
  std::optional<Duration> max_future;
  std::optional<Duration> retain;
  bool uses_snappy = false;          // It is set by compression = "snappy".
  std::vector<std::string> regions;  // If it is empty, the table may be stored in any region.
  std::string owner;
  std::string owner_column;
  Named<TableName> references;

  // Returns the names that the table continues, each with its source.
  [[nodiscard]] std::vector<TableName> earlier_names() const;

  // Returns the table's own name and its earlier names, each as "source/table".
  [[nodiscard]] std::vector<std::string> lake_names() const;

  // Tells whether "source/table" is this table's name or one of its earlier names.
  [[nodiscard]] bool goes_by(std::string_view table) const;

  // Returns the name that `column` is an alias of, or else `column` itself.
  [[nodiscard]] std::string resolve_alias(std::string_view column) const;

  // Returns a column's name and each of its aliases, folded.
  [[nodiscard]] std::vector<std::string> spellings(std::string_view column) const;

  // Tells whether `key`, `columns` or `exclude` has this name.
  [[nodiscard]] bool mentions(std::string_view column) const;

  // Returns nothing for a column that is not declared. Such a column is text.
  [[nodiscard]] std::optional<Type> declared_type(std::string_view column) const;

  [[nodiscard]] bool is_derived(std::string_view column) const;

  // Returns the `time` and `sequence` columns that a record must have a value for, each once.
  [[nodiscard]] std::vector<std::string> vital_columns() const;

  // Returns the settings that affect what is loaded and differ from the defaults, as a JSON object.
  [[nodiscard]] std::string load_options() const;
};

Result<Table> read_table(Section section);

}  // namespace varve::config
