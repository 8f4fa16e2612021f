#include "history/shape.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "history/identity.h"

namespace varve::history {
namespace {

Json meaning_to_json(const config::Meaning& meaning) {
  return {{"mode", config::mode_name(meaning.mode)},
          {"key", meaning.key},
          {"time", meaning.time},
          {"sequence", meaning.sequence},
          {"deleted", meaning.deleted},
          {"exclude", meaning.exclude},
          {"timed_deliveries", meaning.timed_deliveries}};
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

// Format 1 hashed a column in the vault by its name of the time, so that stays its first name.
void link_format_1(std::span<Shape> shapes) {
  const config::Table no_aliases;
  ColumnLinker linker(no_aliases);
  for (Shape& shape : shapes) {
    linker.link(shape);
    for (TableColumn& column : shape.columns) column.first_name = column.name;
    linker.remember(shape);
  }
}

bool is_of_format_1(const Shape& shape) {
  return std::ranges::contains(shape.columns, ColumnId{0}, &TableColumn::identity);
}

Shape shape_from_json(const Json& json) {
  const Json& meaning = json.at("meaning");
  Shape shape{.since = json.at("since"),
              .layouts = json.at("layouts"),
              .meaning = {.mode = config::parse_mode(meaning.at("mode").get<std::string>())
                                      .value_or(config::Mode::Snapshot),
                          .key = meaning.at("key"),
                          .time = meaning.at("time"),
                          .sequence = meaning.at("sequence"),
                          .deleted = meaning.at("deleted"),
                          .exclude = meaning.at("exclude"),
                          .timed_deliveries = meaning.at("timed_deliveries")}};
  for (const Json& column : json.at("columns")) shape.columns.push_back(column_from_json(column));
  shape.excluded_names = json.value("excluded_names", shape.excluded_names);
  return shape;
}

}  // namespace

const TableColumn* Shape::find(std::string_view name) const {
  const std::string folded = fold_name(name);
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return fold_name(column.name) == folded; });
  return found == columns.end() ? nullptr : &*found;
}

Shape declared_shape(const config::Table& table) {
  Shape shape{.meaning = table.meaning};
  const auto add = [&](const std::string& name) {
    if (shape.find(name) != nullptr ||
        std::ranges::contains(table.meaning.exclude, fold_name(name), fold_name))
      return;
    const auto id = static_cast<ColumnId>(shape.columns.size() + 1);
    shape.columns.push_back({{id, name, table.declared_type(name).value_or(Type{})}, {}, id, name});
  };
  std::ranges::for_each(table.meaning.key, add);
  for (const auto& [name, type] : table.columns) add(name);
  return shape;
}

std::string shapes_to_json(std::span<const Shape> shapes) {
  Json list = Json::array();
  for (const Shape& shape : shapes) {
    Json columns = Json::array();
    for (const TableColumn& column : shape.columns) columns.push_back(column_to_json(column));
    list.push_back({{"since", shape.since},
                    {"columns", std::move(columns)},
                    {"layouts", shape.layouts},
                    {"meaning", meaning_to_json(shape.meaning)}});
    if (!shape.excluded_names.empty()) list.back()["excluded_names"] = shape.excluded_names;
  }
  return json_text(list);
}

Result<std::vector<Shape>> shapes_from_json(std::string_view text) {
  return read_json(text, [](const Json& list) {
    std::vector<Shape> shapes;
    for (const Json& shape : list) shapes.push_back(shape_from_json(shape));
    if (std::ranges::any_of(shapes, is_of_format_1)) link_format_1(shapes);
    return shapes;
  });
}

}  // namespace varve::history
