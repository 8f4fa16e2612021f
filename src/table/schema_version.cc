#include "table/schema_version.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "table/identity.h"

namespace varve::table {
namespace {

Json semantics_to_json(const config::TableSemantics& semantics) {
  const std::vector<std::string> sequence = semantics.stated_sequence();
  Json json = {{"mode", config::mode_name(semantics.mode)},
               {"key", semantics.key},
               {"time", semantics.time},
               {"sequence", sequence.size() > 1 ? Json(sequence) : Json(join(sequence))},
               {"deleted", semantics.deleted},
               {"exclude", semantics.exclude},
               {"timed_deliveries", semantics.timed_deliveries}};
  if (!semantics.derived.empty()) json["from"] = semantics.derived;
  if (!semantics.truncated.empty()) json["truncated"] = semantics.truncated;
  if (semantics.partial_updates) json["partial_updates"] = true;
  if (!semantics.unchanged_values.empty()) json["unchanged_values"] = semantics.unchanged_values;
  if (semantics.is_debezium) json["envelope"] = "debezium";
  if (!semantics.hidden.empty()) json["hidden"] = semantics.hidden;
  return json;
}

config::TableSemantics semantics_from_json(const Json& json) {
  using Names = std::vector<std::string>;
  config::TableSemantics semantics{
      .mode =
          config::parse_mode(json.at("mode").get<std::string>()).value_or(config::Mode::Snapshot),
      .key = json.at("key"),
      .time = json.at("time"),
      .deleted = json.at("deleted"),
      .exclude = json.at("exclude"),
      .timed_deliveries = json.at("timed_deliveries"),
      .derived = json.value("from", config::Named<std::string>()),
      .truncated = json.value("truncated", ""),
      .partial_updates = json.value("partial_updates", false),
      .unchanged_values = json.value("unchanged_values", Names()),
      .is_debezium = json.contains("envelope"),
      .hidden = json.value("hidden", Names())};
  const Json& sequence = json.at("sequence");
  semantics.state_sequence(sequence.is_array() ? sequence.get<Names>()
                                               : Names{sequence.get<std::string>()});
  return semantics;
}

Json column_to_json(const TableColumn& column) {
  Json json = {{"id", column.id},
               {"name", column.name},
               {"type", column.type.name()},
               {"identity", column.identity}};
  if (column.first_name != column.name) json["first_name"] = column.first_name;
  if (!column.former_names.empty()) json["former_names"] = column.former_names;
  for (const Column& form : column.narrower)
    json["narrower"].push_back({{"id", form.id}, {"type", form.type.name()}});
  return json;
}

Type type_in(const Json& json) {
  return Type::parse(json.at("type").get<std::string>()).value_or(Type{});
}

TableColumn column_from_json(const Json& json) {
  TableColumn column{{json.at("id"), json.at("name"), type_in(json)}};
  column.identity = json.value("identity", ColumnId{0});
  column.first_name = json.value("first_name", column.name);
  column.former_names = json.value("former_names", std::vector<std::string>());
  for (const Json& form : json.value("narrower", Json::array()))
    column.narrower.push_back({form.at("id"), column.name, type_in(form)});
  return column;
}

// Format 1 hashed a column in the vault by the name that it had at the time, so that stays its
// first name.
void link_format_1(std::span<SchemaVersion> schemas) {
  const config::Table no_aliases;
  ColumnLinker linker(no_aliases);
  for (SchemaVersion& schema : schemas) {
    linker.link(schema);
    for (TableColumn& column : schema.columns) column.first_name = column.name;
    linker.remember(schema);
  }
}

bool is_of_format_1(const SchemaVersion& schema) {
  return std::ranges::contains(schema.columns, ColumnId{0}, &TableColumn::identity);
}

SchemaVersion schema_from_json(const Json& json) {
  SchemaVersion schema{.since = json.at("since"),
                       .layouts = json.at("layouts"),
                       .semantics = semantics_from_json(json.at("meaning"))};
  for (const Json& column : json.at("columns")) schema.columns.push_back(column_from_json(column));
  schema.excluded_names = json.value("excluded_names", schema.excluded_names);
  return schema;
}

}  // namespace

const TableColumn* SchemaVersion::find(std::string_view name) const {
  const std::string folded = fold_name(name);
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return fold_name(column.name) == folded; });
  return found == columns.end() ? nullptr : &*found;
}

std::vector<TableColumn> SchemaVersion::shown_columns() const {
  std::vector<TableColumn> shown = columns;
  std::erase_if(shown, [&](const Column& column) { return semantics.hides(column.name); });
  return shown;
}

SchemaVersion declared_schema(const config::Table& table) {
  SchemaVersion schema{.semantics = table.semantics};
  const auto add = [&](const std::string& name) {
    if (schema.find(name) != nullptr ||
        std::ranges::contains(table.semantics.exclude, fold_name(name), fold_name))
      return;
    const auto id = static_cast<ColumnId>(schema.columns.size() + 1);
    schema.columns.push_back(
        {{id, name, table.declared_type(name).value_or(Type{})}, {}, id, name});
  };
  std::ranges::for_each(table.semantics.key, add);
  for (const auto& [name, type] : table.columns) add(name);
  return schema;
}

std::string schemas_to_json(std::span<const SchemaVersion> schemas) {
  Json list = Json::array();
  for (const SchemaVersion& schema : schemas) {
    Json columns = Json::array();
    for (const TableColumn& column : schema.columns) columns.push_back(column_to_json(column));
    list.push_back({{"since", schema.since},
                    {"columns", std::move(columns)},
                    {"layouts", schema.layouts},
                    {"meaning", semantics_to_json(schema.semantics)}});
    if (!schema.excluded_names.empty()) list.back()["excluded_names"] = schema.excluded_names;
  }
  return json_text(list);
}

Result<std::vector<SchemaVersion>> schemas_from_json(std::string_view text) {
  return read_json(text, [](const Json& list) {
    std::vector<SchemaVersion> schemas;
    for (const Json& schema : list) schemas.push_back(schema_from_json(schema));
    if (std::ranges::any_of(schemas, is_of_format_1)) link_format_1(schemas);
    return schemas;
  });
}

}  // namespace varve::table
