#include "query/lineage/tracer.h"

#include <fmt/format.h>

#include "base/json.h"
#include "duck/sql.h"
#include "query/edits.h"
#include "query/temporal.h"

namespace varve::query::lineage {
namespace {

using duck::identifier;
using duck::literal;

// The functions that are listed by name are macros over aggregates.
constexpr const char* kAggregates =
    "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate' OR "
    "function_name IN ('geomean', 'geometric_mean', 'wavg', 'weighted_avg') OR "
    "function_name LIKE 'json_group_%'";

// Tells whether a call's only argument has brackets of its own, as in sum((a * b)).
bool has_bracketed_argument(const duck::TokenTree& tokens, size_t call) {
  return tokens[call].is_name() && tokens[call + 1].is("(") && tokens[call + 2].is("(") &&
         !tokens[call + 3].is("select") && tokens.after(call + 2) + 1 == tokens.after(call + 1);
}

// Returns the SQL without needless brackets, and without what DuckDB and the tracer add to names.
std::string tidied(std::string_view sql, std::string_view mark) {
  const duck::TokenTree tokens(sql);
  Edits edits(tokens);
  if (tokens[0].is("(") && !tokens[1].is("select") && tokens.after(0) == tokens.size()) {
    edits.replace(0, 1, "");
    edits.replace(tokens.size() - 1, tokens.size(), "");
  }
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is("count_star") && tokens[i + 2].is(")")) edits.replace(i, i + 3, "count(*)");
    if (has_bracketed_argument(tokens, i)) {
      edits.replace(i + 2, i + 3, "");
      edits.replace(tokens.after(i + 2) - 1, tokens.after(i + 2), "");
    }
    if (!tokens[i].is_name() || !tokens[i + 1].is(".")) continue;
    if (tokens[i].unquoted().starts_with(mark) || (tokens[i].is("main") && tokens[i + 3].is("("))) {
      edits.replace(i, i + 2, "");
    }
  }
  return std::move(edits).applied().sql();
}

}  // namespace

Result<Tracer> Tracer::open(Lookup lookup) {
  Tracer tracer(TRY(TRY(duck::Database::open({.threads = 1})).connect()), std::move(lookup));
  const auto names = TRY(TRY(tracer.connection_.query(kAggregates))->texts());
  for (const auto& row : names) tracer.aggregates_.insert(row[0].value_or(""));
  return tracer;
}

Traced Tracer::trace(const std::string& sql, std::span<const std::string> columns) {
  references_.clear();
  const auto mark = [&](const Reference& reference) -> Result<Binding> {
    references_.push_back(reference);
    return Binding{fmt::format("\"{}{}\".{}.{}", kMark, references_.size() - 1,
                               identifier(reference.schema), identifier(reference.name))};
  };
  const auto tree = rewrite_temporal(duck::TokenTree(sql), mark).and_then([&](const auto& plain) {
    return parse(plain.sql());
  });
  Traced traced =
      tree ? query((*tree)["statements"][0]["node"], {}) : Traced().obscured(tree.error().message);

  // DuckDB has the last word on what the columns are. Where it disagrees, only names can be
  // trusted.
  if (!traced.untraced.empty() || traced.columns.size() != columns.size()) {
    const Inputs others = traced.obscured("a column that the query does not spell out").untraced;
    std::vector<OutputColumn> matched;
    for (const std::string& name : columns) {
      const Inputs* inputs = traced.find(name);
      matched.push_back({name, inputs != nullptr ? *inputs : others});
    }
    traced.columns = std::move(matched);
    traced.untraced.clear();
  }
  traced.rename(columns);
  return traced;
}

// Unlike duck::parse_query, this keeps the empty members, without which DuckDB cannot spell a part
// of the tree again.
Result<Json> Tracer::parse(const std::string& sql) const {
  Json tree =
      TRY(parse_json(TRY(connection_.scalar("SELECT json_serialize_sql(" + literal(sql) + ")"))));
  if (member(tree, "statements").size() == 1) return tree;
  return fail(usage_error("not-a-query", "DuckDB gives no parse tree for this query", ""));
}

std::string Tracer::spelled(const Json& expression) const {
  constexpr std::string_view kLead = "SELECT ";
  const auto sql = parse("SELECT 1").and_then([&](Json tree) {
    Json& item = tree["statements"][0]["node"]["select_list"][0];
    item = expression;
    item["alias"] = "";
    return connection_.scalar("SELECT json_deserialize_sql(" + literal(json_text(tree)) + ")");
  });
  return sql && sql->starts_with(kLead) ? tidied(sql->substr(kLead.size()), kMark) : "unknown";
}

bool Tracer::matches(const std::string& name, const std::string& pattern) const {
  return connection_.scalar(fmt::format("SELECT regexp_matches({}, {})::INT", literal(name),
                                        literal(pattern))) == "1";
}

const Json& Tracer::member(const Json& node, std::string_view name) {
  static const Json kAbsent;
  const auto found = node.find(name);
  return found == node.end() ? kAbsent : *found;
}

std::vector<std::string> Tracer::names_in(const Json& node, std::string_view name) {
  const Json& list = member(node, name);
  return list.is_array() ? list.get<std::vector<std::string>>() : std::vector<std::string>();
}

}  // namespace varve::query::lineage
