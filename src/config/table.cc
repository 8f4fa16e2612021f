#include "config/table.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/origin.h"
#include "base/text.h"

namespace varve::config {
namespace {

constexpr std::string_view kRecordOrder = "_record";
constexpr std::array<std::string_view, 3> kModes = {"snapshot", "changes", "append"};

// A name may have no dot, since a dot ends the table's name in a file name, and the schema's in
// SQL.
bool is_name(std::string_view name) {
  return !name.empty() && name.find_first_of("./\\") == name.npos && printable(name) == name;
}

std::string sql_name(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

std::optional<TableName> TableName::parse(std::string_view text) {
  const auto names = split(text, '/');
  if (names.size() != 2 || !is_name(names[0]) || !is_name(names[1])) return {};
  return TableName{std::string(names[0]), std::string(names[1])};
}

std::string TableName::sql_schema() const { return sql_name(source); }
std::string TableName::sql_table() const { return sql_name(table); }

bool is_reserved_schema(std::string_view schema) {
  constexpr std::string_view kOwn[] = {"varve", "vault", "information_schema", "pg_catalog"};
  return std::ranges::contains(kOwn, ascii_lower(schema));
}

std::string_view mode_name(Mode mode) { return kModes[static_cast<size_t>(mode)]; }

std::optional<Mode> parse_mode(std::string_view name) {
  const auto* found = std::ranges::find(kModes, name);
  if (found == kModes.end()) return {};
  return static_cast<Mode>(found - kModes.begin());
}

bool TableSemantics::hides(std::string_view column) const {
  return !hidden.empty() && std::ranges::contains(hidden, fold_name(column), fold_name);
}

std::vector<std::string> TableSemantics::ordering_columns() const {
  std::vector<std::string> names = sequence;
  if (!time.empty()) names.insert(names.begin(), time);
  return names;
}

std::vector<std::string> TableSemantics::stated_sequence() const {
  std::vector<std::string> names = sequence;
  if (in_file_order) names.emplace_back(kRecordOrder);
  return names;
}

void TableSemantics::state_sequence(std::vector<std::string> names) {
  std::erase(names, "");
  in_file_order = !names.empty() && fold_name(names.back()) == kRecordOrder;
  if (in_file_order) names.pop_back();
  sequence = std::move(names);
}

std::vector<std::string> Table::vital_columns() const {
  std::vector<std::string> vital;
  if (!semantics.time.empty() && !null_time_is_day) vital.push_back(semantics.time);
  if (semantics.is_debezium) return vital;
  for (const std::string& column : semantics.sequence) {
    if (!std::ranges::contains(vital, fold_name(column), fold_name)) vital.push_back(column);
  }
  return vital;
}

std::vector<TableName> Table::earlier_names() const {
  std::vector<TableName> names;
  names.reserve(continues.size());
  for (const std::string& earlier : continues) names.push_back({name.source, earlier});
  return names;
}

bool Table::goes_by(std::string_view table) const {
  return name.text() == table || std::ranges::contains(earlier_names(), table, &TableName::text);
}

std::string Table::resolve_alias(std::string_view column) const {
  const std::string folded = fold_name(column);
  for (const auto& [own, others] : aliases) {
    if (std::ranges::contains(others, folded, fold_name)) return own;
  }
  return std::string(column);
}

bool Table::mentions(std::string_view column) const {
  const std::string folded = fold_name(column);
  return declared_type(column) || std::ranges::contains(semantics.key, folded, fold_name) ||
         std::ranges::contains(semantics.exclude, folded, fold_name);
}

std::optional<Type> Table::declared_type(std::string_view column) const {
  const std::string folded = fold_name(column);
  for (const auto& [declared, type] : columns) {
    if (fold_name(declared) == folded) return type;
  }
  if (folded == origin::kTime) return Type{Type::Timestamp};
  return {};
}

bool Table::is_derived(std::string_view column) const {
  return std::ranges::contains(semantics.derived, fold_name(column),
                               [](const auto& derived) { return fold_name(derived.first); });
}

std::string Table::load_options() const {
  Json json = Json::object();
  const auto set = [&]<class T>(const char* key, const T& value, const T& usual = {}) {
    if (value != usual) json[key] = value;
  };
  json["mode"] = mode_name(semantics.mode);
  set("key", semantics.key);
  std::vector<std::string> excluded = semantics.exclude;
  if (semantics.is_debezium) {
    json["envelope"] = "debezium";
  } else {
    set("time", semantics.time);
    const std::vector<std::string> sequence = semantics.stated_sequence();
    sequence.size() == 1 ? set("sequence", sequence.front()) : set("sequence", sequence);
    excluded.append_range(semantics.hidden);
  }
  set("deleted", semantics.deleted);
  set("truncated", semantics.truncated);
  set("partial_updates", semantics.partial_updates);
  set("unchanged_values", semantics.unchanged_values);
  if (null_time_is_day) json["null_time"] = "day";
  if (takes_equal_repeats) json["on_repeated_key"] = "identical";
  set("exclude", excluded);
  if (semantics.timed_deliveries) json["valid_time"] = "timestamp";
  for (const auto& [column, type] : columns) {
    if (!semantics.is_debezium || !semantics.hides(column)) json["columns"][column] = type.name();
  }
  for (const auto& [column, others] : aliases) json["aliases"][column] = others;
  set("continues", continues);
  if (evolve) json["on_schema_change"] = "evolve";
  if (pad_short_rows) json["short_rows"] = "pad";
  if (null_bad_values) json["on_bad_value"] = "null";
  set("max_deleted", max_deleted, Table().max_deleted);
  set("max_bad_records", max_bad_records);
  set("parts", parts);
  set("checks", checks);
  set("skip_rows", skip_rows);
  for (const auto& [column, sql] : semantics.derived) json["from"][column] = sql;
  for (const auto& [column, spelling] : reading.spellings) {
    if (!spelling.format.empty()) json["column_format"][column] = spelling.format;
    if (!spelling.unit.empty()) json["unit"][column] = spelling.unit;
  }
  set("records", reading.records);
  set("delimiter", reading.delimiter);
  set("encoding", reading.encoding);
  set("decimal_mark", reading.decimal_mark);
  set("date_format", reading.date_format);
  set("null_values", reading.null_values);
  set("title_rows", reading.title_rows);
  set("format", reading.format);
  set("header", reading.header);
  set("widths", reading.widths);
  set("footer_rows", reading.footer_rows);
  set("quote", reading.quote, formats::ReadOptions().quote);
  set("escape", reading.escape);
  if (reading.keeps_quoted_empty) json["quoted_empty"] = "text";
  if (reading.may_be_empty) json["empty_parts"] = "ignore";
  set("time_zone", reading.time_zone);
  set("sheet", reading.sheet);
  set("member", reading.member);
  set("convert", reading.convert);
  return json_text(json);
}

std::vector<std::string> Table::lake_names() const {
  std::vector<std::string> names = {name.text()};
  for (const TableName& earlier : earlier_names()) names.push_back(earlier.text());
  return names;
}

std::vector<std::string> Table::spellings(std::string_view column) const {
  std::vector<std::string> names = {fold_name(column)};
  for (const auto& [own, others] : aliases) {
    if (fold_name(own) != names.front()) continue;
    for (const std::string& other : others) names.push_back(fold_name(other));
  }
  return names;
}

}  // namespace varve::config
