#include "query/mentions.h"

#include "base/text.h"
#include "duck/parse.h"
#include "duck/sql.h"

namespace varve::query {
namespace {

using duck::text_of;

constexpr std::pair<std::string_view, std::string_view> kSigns[] = {
    {"COMPARE_EQUAL", "="},
    {"COMPARE_LESSTHAN", "<"},
    {"COMPARE_GREATERTHAN", ">"},
    {"COMPARE_LESSTHANOREQUALTO", "<="},
    {"COMPARE_GREATERTHANOREQUALTO", ">="}};

// Whether a node reads columns without naming them.
bool reads_unnamed(const Json& node) {
  const std::string type = text_of(node, "type");
  return type == "STAR" || type == "POSITIONAL_REFERENCE" || type == "PIVOT" ||
         text_of(node, "ref_type") == "NATURAL" ||
         (type == "BASE_TABLE" && node.contains("column_name_alias"));
}

void add_comparisons(const Json& condition, const std::string& table,
                     std::vector<Comparison>& comparisons) {
  const std::string type = text_of(condition, "type");
  if (type == "CONJUNCTION_AND") {
    for (const Json& part : condition["children"]) add_comparisons(part, table, comparisons);
  }
  for (const auto& [name, sign] : kSigns) {
    if (type != name || text_of(condition, "class") != "COMPARISON") continue;
    const Json& column = condition["left"];
    const Json& constant = condition["right"];
    if (text_of(column, "class") != "COLUMN_REF" || text_of(constant, "class") != "CONSTANT")
      return;
    const std::string id = text_of(constant["value"]["type"], "id");
    const Json value = constant["value"].value("value", Json());
    const auto parts = column["column_names"].get<std::vector<std::string>>();
    const bool is_member =
        parts.size() > 2 || (parts.size() == 2 && ascii_lower(parts[0]) != table);
    if (is_member) return;  // Of a JSON column.
    const std::string& named = parts.back();
    if (id == "VARCHAR" && value.is_string()) {
      comparisons.push_back(
          {named, std::string(sign), duck::literal(value.get<std::string>()), true});
    } else if ((id == "INTEGER" || id == "BIGINT") && value.is_number_integer()) {
      comparisons.push_back({named, std::string(sign), value.dump()});
    }
  }
}

bool is_plain_scan(const Json& tree) {
  if (text_of(tree, "type") != "SELECT_NODE" || !tree.contains("where_clause")) return false;
  const Json& from = tree["from_table"];
  return text_of(from, "type") == "BASE_TABLE" && from.contains("schema_name") &&
         !from.contains("column_name_alias") && !from.contains("sample") &&
         !tree.contains("sample");
}

}  // namespace

void Mentions::add(const Json& tree) {
  size_t tables = 0;
  std::set<std::string> table_names;
  std::set<std::string> last_names;
  std::ignore = duck::walk(tree, [&](const Json& node) -> Status {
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

bool Mentions::may_read(std::string_view column) const {
  return everything_ || names_.contains(ascii_lower(column));
}

std::vector<Comparison> Mentions::comparisons() const {
  return trees_ == 1 ? comparisons_ : std::vector<Comparison>();
}

}  // namespace varve::query
