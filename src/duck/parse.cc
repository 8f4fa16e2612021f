#include "duck/parse.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/errors.h"
#include "duck/token_tree.h"

namespace varve::duck {
namespace {

// These are the functions that DuckDB does not mark CONSISTENT, and the macros and keywords that
// stand for them. Every name that starts with `current_` is volatile too.
constexpr std::string_view kVolatile[] = {"ago",
                                          "currval",
                                          "error",
                                          "gen_random_uuid",
                                          "get_current_time",
                                          "get_current_timestamp",
                                          "getenv",
                                          "getvariable",
                                          "in_search_path",
                                          "localtime",
                                          "localtimestamp",
                                          "nextval",
                                          "now",
                                          "pg_sleep",
                                          "random",
                                          "setseed",
                                          "sleep_ms",
                                          "stats",
                                          "today",
                                          "transaction_timestamp",
                                          "txid_current",
                                          "uuid",
                                          "uuidv4",
                                          "uuidv7",
                                          "write_log",
                                          "pg_postmaster_start_time",
                                          "pg_conf_load_time"};

constexpr std::string_view kClockKeywords[] = {"current_date", "current_time", "current_timestamp",
                                               "localtime", "localtimestamp"};

bool is_volatile(const Json& function) {
  const std::string name = ascii_lower(text_of(function, "function_name"));
  const bool from_today = name == "age" && function.value("children", Json::array()).size() == 1;
  return from_today || name.starts_with("current_") || std::ranges::contains(kVolatile, name);
}

// Tells whether the expression is unable to break out of the brackets that it is put in.
bool is_enclosed(std::string_view expression) {
  const TokenTree tokens(expression);
  return !tokens.empty() && tokens.find(0, {";", ","}) == tokens.size();
}

void add_names(const Json& tree, std::vector<std::string>& names) {
  std::ignore = walk(tree, [&](const Json& node) -> Status {
    if (text_of(node, "class") == "COLUMN_REF") names.push_back(node["column_names"][0]);
    return {};
  });
}

}  // namespace

Result<Json> parse_query(const Connection& connection, std::string_view sql) {
  const std::optional<std::string> values[] = {std::string(sql)};
  const auto rows = TRY(connection.query_often(
      fmt::format("SELECT json_serialize_sql({}::VARCHAR, skip_null := true, skip_empty := true)",
                  placeholder(1)),
      values));
  Json tree = Json::parse(*TRY(rows->texts())[0][0], nullptr, false);
  if (tree.is_discarded()) {
    return fail(usage_error("bad-query", "cannot read the query", "look for a number too large"));
  }
  if (text_of(tree, "error_type") == "parser") {
    tree["exception_type"] = "Parser";
    tree["exception_message"] = text_of(tree, "error_message");
    return fail(error_from_duckdb(json_text(tree), sql));
  }
  if (!tree.contains("statements") || tree["statements"].size() != 1) {
    return fail(usage_error("not-a-query", "this is not one query", "send one SELECT"));
  }
  return std::move(tree["statements"][0]["node"]);
}

Status walk(const Json& tree, const std::function<Status(const Json&)>& visit) {
  if (!tree.is_structured()) return {};
  if (tree.is_object()) TRY(visit(tree));
  for (const Json& child : tree) TRY(walk(child, visit));
  return {};
}

std::string text_of(const Json& node, std::string_view member) {
  const auto found = node.find(member);
  return found != node.end() && found->is_string() ? found->get<std::string>() : "";
}

bool is_try(const Json& node) { return text_of(node, "type") == "OPERATOR_TRY"; }

Result<std::vector<std::string>> columns_of_rule(const Connection& connection,
                                                 std::string_view expression) {
  const auto refuse = [&](std::string_view cause) {
    return fail(usage_error("bad-expression", fmt::format("{}: {}", in_quotes(expression), cause),
                            "write one SQL condition over the row's own columns"));
  };
  if (!is_enclosed(expression)) return refuse("this is not one expression");
  const auto tree = parse_query(connection, fmt::format("SELECT ({}\n)", expression));
  if (!tree) return refuse(tree.error().message);

  std::vector<std::string> names;
  std::vector<std::string> lambda_parameters;
  TRY(walk(*tree, [&](const Json& node) -> Status {
    const std::string kind = text_of(node, "class");
    if (kind == "SUBQUERY" || kind == "WINDOW" || kind == "PARAMETER" || kind == "STAR") {
      return refuse(fmt::format("a {} is not allowed here", ascii_lower(kind)));
    }
    if (is_try(node)) return refuse("TRY() is not allowed here, but TRY_CAST is");
    if (kind == "FUNCTION" && is_volatile(node)) {
      return refuse(text_of(node, "function_name") + "() is volatile");
    }
    // `x -> 'a'` parses as a lambda too, but reads a member of the JSON column x.
    if (kind == "LAMBDA" && text_of(node["expr"], "class") != "CONSTANT") {
      add_names(node["lhs"], lambda_parameters);
    }
    return {};
  }));
  add_names(*tree, names);

  std::vector<std::string> columns;
  for (const auto& name : names) {
    if (std::ranges::contains(kClockKeywords, ascii_lower(name))) {
      return refuse(name + " is volatile");
    }
    if (!std::ranges::contains(lambda_parameters, name) && !std::ranges::contains(columns, name)) {
      columns.push_back(name);
    }
  }
  return columns;
}

}  // namespace varve::duck
