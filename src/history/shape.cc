#include "history/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"

namespace varve::history {
namespace {

// Names compare as the columns that they stand for: in no order, and through aliases.
std::set<std::string> name_set(std::span<const std::string> names, const config::Table& table) {
  std::set<std::string> folded;
  for (const std::string& name : names) folded.insert(fold_name(table.resolve_alias(name)));
  return folded;
}

Json meaning_to_json(const config::Meaning& meaning) {
  return {{"mode", config::mode_name(meaning.mode)},
          {"key", meaning.key},
          {"time", meaning.time},
          {"sequence", meaning.sequence},
          {"deleted", meaning.deleted},
          {"exclude", meaning.exclude},
          {"timed_deliveries", meaning.timed_deliveries}};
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
  for (const Json& column : json.at("columns")) {
    const auto type = Type::parse(column.at("type").get<std::string>());
    shape.columns.push_back({column.at("id"), column.at("name"), type.value_or(Type{})});
  }
  return shape;
}

}  // namespace

const Column* Shape::find(std::string_view name) const {
  const std::string folded = fold_name(name);
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return fold_name(column.name) == folded; });
  return found == columns.end() ? nullptr : &*found;
}

Shape declared_shape(const config::Table& table) {
  Shape shape{.meaning = table.meaning};
  const auto excluded = name_set(table.meaning.exclude, table);
  const auto add = [&](const std::string& name) {
    if (shape.find(name) != nullptr || excluded.contains(fold_name(name))) return;
    const auto id = static_cast<ColumnId>(shape.columns.size() + 1);
    shape.columns.push_back({id, name, table.declared_type(name).value_or(Type{})});
  };
  std::ranges::for_each(table.meaning.key, add);
  for (const auto& [name, type] : table.columns) add(name);
  return shape;
}

std::optional<std::string> changed_meaning(const Shape& shape, const config::Table& table) {
  const config::Meaning &was = shape.meaning, &now = table.meaning;
  const auto differ = [&](std::span<const std::string> a, std::span<const std::string> b) {
    return name_set(a, table) != name_set(b, table);
  };
  if (was.mode != now.mode) return "mode";
  if (differ(was.key, now.key)) return "key";
  if (differ({&was.time, 1}, {&now.time, 1})) return "time";
  if (differ({&was.sequence, 1}, {&now.sequence, 1})) return "sequence";
  if (trim(was.deleted) != trim(now.deleted)) return "deleted";
  if (differ(was.exclude, now.exclude)) return "exclude";
  if (was.timed_deliveries != now.timed_deliveries) return "valid_time";

  std::set<std::string> names;
  for (const Column& column : shape.columns) {
    const std::string name = table.resolve_alias(column.name);
    if (!names.insert(fold_name(name)).second) return "aliases, which join two loaded columns";
    const Type type = table.declared_type(name).value_or(Type{});
    if (type == column.type) continue;
    return fmt::format("the type of {}, from {} to {}", in_quotes(column.name), column.type.name(),
                       type.name());
  }
  return {};
}

std::string shapes_to_json(std::span<const Shape> shapes) {
  Json list = Json::array();
  for (const Shape& shape : shapes) {
    Json columns = Json::array();
    for (const Column& column : shape.columns) {
      columns.push_back({{"id", column.id}, {"name", column.name}, {"type", column.type.name()}});
    }
    list.push_back({{"since", shape.since},
                    {"columns", std::move(columns)},
                    {"layouts", shape.layouts},
                    {"meaning", meaning_to_json(shape.meaning)}});
  }
  return json_text(list);
}

Result<std::vector<Shape>> shapes_from_json(std::string_view text) {
  return read_json(text, [](const Json& list) {
    std::vector<Shape> shapes;
    for (const Json& shape : list) shapes.push_back(shape_from_json(shape));
    return shapes;
  });
}

}  // namespace varve::history
