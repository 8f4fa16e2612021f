// One [tables."source/table"] section of varve.toml.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "base/type.h"

namespace varve::config {

class Section;

struct TableName {
  std::string source;
  std::string table;

  // "source/table". Nothing unless both are names that the lake's files can carry.
  static std::optional<TableName> parse(std::string_view text);
  [[nodiscard]] std::string text() const { return source + "/" + table; }

  // In SQL, with `_` for `-`. Not quoted.
  [[nodiscard]] std::string sql_schema() const;
  [[nodiscard]] std::string sql_table() const;

  auto operator<=>(const TableName&) const = default;
};

// Whether a schema in SQL is one of Varve's own.
bool is_reserved_schema(std::string_view schema);

enum class Mode { Snapshot, Changes, Append };
std::string_view mode_name(Mode mode);
std::optional<Mode> parse_mode(std::string_view name);

// The settings that, with the columns' types, say what a table's rows mean. Changing one takes a
// rebuild. Column names are as the user spelled them; compare them with fold_name.
struct Meaning {
  Mode mode = Mode::Snapshot;
  std::vector<std::string> key;
  std::string time;
  std::string sequence;
  std::string deleted;  // SQL.
  std::vector<std::string> exclude;
  bool timed_deliveries = false;  // valid_time = "timestamp"
};

template <class T>
using Named = std::vector<std::pair<std::string, T>>;  // In the file's order.

struct Table {
  TableName name;
  uint64_t line = 0;  // Of its section in varve.toml.
  Meaning meaning;
  Named<Type> columns;
  Named<std::vector<std::string>> aliases;
  std::vector<std::string> continues;

  bool evolve = false;
  bool pad_short_rows = false;
  bool null_bad_values = false;
  double max_deleted = 0.5;
  uint64_t max_bad_records = 0;
  uint64_t parts = 0;
  std::vector<std::string> checks;  // SQL.
  std::string skip_rows;            // SQL.

  // Whether varve.toml gives these settings. `ingest` has more lenient defaults for them than a
  // load, because error records and the union of columns are what a dataset promises.
  bool states_max_bad_records = false;
  bool states_on_schema_change = false;

  // Empty: left for each file to settle.
  std::string records;
  std::string delimiter;
  std::string encoding;
  std::string decimal_mark;
  std::string date_format;
  std::vector<std::string> null_values;
  uint64_t title_rows = 0;

  std::optional<Duration> expect_every;
  std::optional<Duration> max_future;
  std::optional<Duration> retain;
  std::vector<std::string> regions;  // Empty: anywhere.
  std::string owner;
  std::string owner_column;
  Named<TableName> references;

  // The names that it continues, with their source.
  [[nodiscard]] std::vector<TableName> earlier_names() const;

  // Whether `table`, as "source/table", is its own name or one of those.
  [[nodiscard]] bool goes_by(std::string_view table) const;

  // The name that a file's column goes by here: its own, or the one that it is an alias of.
  [[nodiscard]] std::string resolve_alias(std::string_view column) const;

  // Whether `key`, `columns` or `exclude` has this name.
  [[nodiscard]] bool mentions(std::string_view column) const;

  // Nothing for a column that is not declared, which is text.
  [[nodiscard]] std::optional<Type> declared_type(std::string_view column) const;

  // The settings that shape what is loaded and differ from the defaults, as a JSON object.
  [[nodiscard]] std::string load_options() const;
};

Result<Table> read_table(Section section);

}  // namespace varve::config
