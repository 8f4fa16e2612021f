#include "duck/referenced_columns.h"

#include <algorithm>

#include "base/text.h"
#include "duck/parse.h"

namespace varve::duck {
namespace {

constexpr std::pair<std::string_view, std::string_view> kSigns[] = {
    {"COMPARE_EQUAL", "="},
    {"COMPARE_LESSTHAN", "<"},
    {"COMPARE_GREATERTHAN", ">"},
    {"COMPARE_LESSTHANOREQUALTO", "<="},
    {"COMPARE_GREATERTHANOREQUALTO", ">="}};

// Tells whether a node reads columns without naming them.
bool reads_unnamed(const Json& node) {
  const std::string type = text_of(node, "type");
  return type == "STAR" || type == "POSITIONAL_REFERENCE" || type == "PIVOT" ||
         text_of(node, "ref_type") == "NATURAL" ||
         (type == "BASE_TABLE" && node.contains("column_name_alias"));
}

// A parameter with a type is a string literal under a cast.
void read_constant(const Json& node, Comparison& comparison) {
  const bool is_cast = text_of(node, "class") == "CAST";
  const Json& constant = is_cast ? node["child"] : node;
  if (text_of(constant, "class") != "CONSTANT") return;
  const std::string own = text_of(constant["value"]["type"], "id");
  const std::string type = is_cast ? text_of(node["cast_type"], "id") : own;
  const auto is_whole = [](std::string_view id) {
    return id == "SMALLINT" || id == "INTEGER" || id == "BIGINT";
  };
  const Json value = constant["value"].value("value", Json());
  if (own == "VARCHAR" && value.is_string()) {
    if (type == "VARCHAR") comparison.text = value.get<std::string>();
    if (!is_cast || is_whole(type)) comparison.number = parse_integer(value.get<std::string>());
  } else if (is_whole(own) && is_whole(type) && value.is_number_integer()) {
    comparison.number = value.get<int64_t>();
  }
}

void add_comparisons(const Json& condition, const std::string& table,
                     std::vector<Comparison>& comparisons) {
  const std::string type = text_of(condition, "type");
  if (type == "CONJUNCTION_AND") {
    for (const Json& part : condition["children"]) add_comparisons(part, table, comparisons);
  }
  const auto* sign = std::ranges::find(kSigns, type, [](const auto& one) { return one.first; });
  if (sign == std::end(kSigns) || text_of(condition, "class") != "COMPARISON") return;
  const Json& column = condition["left"];
  if (text_of(column, "class") != "COLUMN_REF") return;
  const auto parts = column["column_names"].get<std::vector<std::string>>();
  const bool is_member = parts.size() > 2 || (parts.size() == 2 && ascii_lower(parts[0]) != table);
  if (is_member) return;  // It reads a member of a JSON column.
  read_constant(condition["right"],
                comparisons.emplace_back(parts.back(), std::string(sign->second)));
}

bool is_plain_scan(const Json& tree) {
  if (text_of(tree, "type") != "SELECT_NODE" || !tree.contains("where_clause")) return false;
  const Json& from = tree["from_table"];
  return text_of(from, "type") == "BASE_TABLE" && from.contains("schema_name") &&
         !from.contains("column_name_alias") && !from.contains("sample") &&
         !tree.contains("sample");
}

}  // namespace

void ReferencedColumns::add(const Json& tree) {
  size_t tables = 0;
  std::set<std::string> table_names;
  std::set<std::string> last_names;
  std::ignore = walk(tree, [&](const Json& node) -> Status {
    everything_ |= reads_unnamed(node);
    if (text_of(node, "type") == "BASE_TABLE") {
      ++tables;
      table_names.insert(
          ascii_lower(text_of(node, node.contains("alias") ? "alias" : "table_name")));
    }
    for (const char* list : {"column_names", "using_columns"}) {
      if (!node.contains(list)) continue;
      for (const Json& name : node[list]) names_.insert(ascii_lower(name.get<std::string>()));
      last_names.insert(ascii_lower(node[list].back().get<std::string>()));
    }
    // In x.lower(), the parser takes the column for a schema.
    for (const char* part : {"schema", "catalog"}) {
      if (!node.contains("function_name") || !node.contains(part)) continue;
      names_.insert(ascii_lower(text_of(node, part)));
      if (std::string_view(part) == "schema") last_names.insert(ascii_lower(text_of(node, part)));
    }
    return {};
  });
  // A table's name alone is its whole row.
  for (const auto& name : table_names) everything_ |= last_names.contains(name);
  if (++trees_ == 1 && tables == 1 && is_plain_scan(tree)) {
    add_comparisons(tree["where_clause"], *table_names.begin(), comparisons_);
  }
}

bool ReferencedColumns::may_read(std::string_view column) const {
  return everything_ || names(column);
}

bool ReferencedColumns::names(std::string_view column) const {
  return names_.contains(ascii_lower(column));
}

std::vector<Comparison> ReferencedColumns::comparisons() const {
  return trees_ == 1 ? comparisons_ : std::vector<Comparison>();
}

}  // namespace varve::duck
