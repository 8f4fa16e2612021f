#include "worker/allow_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/parse.h"

namespace varve::worker {
namespace {

using duck::text_of;

constexpr std::string_view kSources[] = {"BASE_TABLE", "SUBQUERY",        "JOIN",  "TABLE_FUNCTION",
                                         "EMPTY",      "EXPRESSION_LIST", "PIVOT", "SHOW_REF"};

constexpr std::string_view kTableFunctions[] = {"generate_series", "json_each", "json_tree",
                                                "range",           "repeat",    "unnest"};

// These functions describe the database or act on it, and do not depend on their arguments alone.
constexpr std::string_view kClosedFunctions[] = {"current_connection_id",
                                                 "current_query",
                                                 "current_query_id",
                                                 "current_setting",
                                                 "current_transaction_id",
                                                 "currval",
                                                 "get_block_size",
                                                 "getenv",
                                                 "getvariable",
                                                 "json_serialize_plan",
                                                 "nextval",
                                                 "pg_get_constraintdef",
                                                 "pg_get_viewdef",
                                                 "stats",
                                                 "txid_current",
                                                 "vector_type",
                                                 "write_log"};

bool is_recursive(const Json& node) { return text_of(node, "type") == "RECURSIVE_CTE_NODE"; }

class Checker {
 public:
  std::vector<std::pair<duck::TableName, uint64_t>> tables;  // Each has its offset in the SQL.

  Status check(const Json& node) {
    if (!node.is_structured()) return {};
    const size_t outer_ctes = ctes_.size();
    if (node.is_object()) TRY(enter(node));
    for (const auto& [key, child] : node.items()) {
      const bool entered = key == "cte_map" || (key == "left" && is_recursive(node));
      if (!entered) TRY(check(child));
    }
    ctes_.resize(outer_ctes);
    return {};
  }

 private:
  Status enter(const Json& node) {
    // A CTE is in scope after its own query; a recursive one, in its recursive half too.
    if (node.contains("cte_map") && node["cte_map"].contains("map")) {
      for (const Json& cte : node["cte_map"]["map"]) {
        TRY(check(cte["value"]));
        ctes_.push_back(ascii_lower(text_of(cte, "key")));
      }
    }
    if (is_recursive(node)) {
      TRY(check(node["left"]));
      ctes_.push_back(ascii_lower(text_of(node, "cte_name")));
    }
    if (node.contains("from_table")) TRY(check_source(node["from_table"]));
    if (duck::is_try(node)) return fail(not_allowed("TRY() is not open to users", "use TRY_CAST"));
    const std::string function = ascii_lower(text_of(node, "function_name"));
    if (!std::ranges::contains(kClosedFunctions, function)) return {};
    return fail(not_allowed(function + "() is not open to users", "leave it out of the query"));
  }

  Status check_source(const Json& source) {
    const std::string type = text_of(source, "type");
    if (!std::ranges::contains(kSources, type) ||
        (type == "SHOW_REF" && !source.contains("query"))) {
      return fail(not_allowed("this kind of query is not open to users",
                              "use SELECT, SHOW TABLES or DESCRIBE source.table"));
    }
    if (type == "JOIN") {
      TRY(check_source(source["left"]));
      return check_source(source["right"]);
    }
    if (type == "PIVOT") return check_source(source["source"]);
    if (type == "TABLE_FUNCTION") return check_table_function(source["function"]);
    if (type != "BASE_TABLE") return {};
    const duck::TableName name{text_of(source, "catalog_name"), text_of(source, "schema_name"),
                               text_of(source, "table_name")};
    if (!name.schema.empty() || !std::ranges::contains(ctes_, ascii_lower(name.table)))
      tables.emplace_back(name, source.value("query_location", uint64_t{0}));
    return {};
  }

  static Status check_table_function(const Json& function) {
    const std::string name = ascii_lower(text_of(function, "function_name"));
    if (std::ranges::contains(kTableFunctions, name)) return {};
    return fail(
        not_allowed(fmt::format("the table function {} is not open to users", in_quotes(name)),
                    "SHOW TABLES lists what you can query"));
  }

  std::vector<std::string> ctes_;
};

}  // namespace

Error not_allowed(std::string message, std::string hint) {
  return usage_error("not-allowed", std::move(message), std::move(hint));
}

Result<std::vector<NamedTable>> check_allowed(std::string_view sql, const Json& tree) {
  Checker checker;
  TRY(checker.check(tree));
  std::ranges::stable_sort(checker.tables, {}, [](const auto& table) { return table.second; });
  std::vector<NamedTable> tables;
  duck::Place place{1, 1};
  for (uint64_t passed = 0; auto& [name, offset] : checker.tables) {
    offset = std::min(offset, sql.size());
    place = place.after(sql.substr(passed, offset - passed));
    passed = offset;
    tables.push_back({std::move(name), place});
  }
  return tables;
}

}  // namespace varve::worker
