// The part of a Tracer that follows a FROM clause.
#include <fmt/format.h>

#include "base/text.h"
#include "duck/parse.h"
#include "query/lineage/tracer.h"

namespace varve::query::lineage {
namespace {

using duck::text_of;

OutputColumn stored(const std::string& table, const std::string& column) {
  return {column, {{{table, column}}}};
}

std::vector<std::string> common_names(const Traced& left, const Traced& right) {
  std::vector<std::string> names;
  for (const OutputColumn& column : left.columns) {
    if (!column.needs_table && right.find(column.name) != nullptr) names.push_back(column.name);
  }
  return names;
}

}  // namespace

Traced Tracer::source(const Json& node, const Frame& frame) {
  const std::string type = text_of(node, "type");
  if (type == "EMPTY") return {};
  if (type == "JOIN") return join(node, frame);
  Traced traced = type == "BASE_TABLE"        ? table(node, frame)
                  : type == "SUBQUERY"        ? query(node["subquery"]["node"], frame)
                  : type == "EXPRESSION_LIST" ? values(node, frame)
                  : type == "TABLE_FUNCTION"  ? table_function(node, frame)
                  : type == "PIVOT" ? source(node["source"], frame).obscured("PIVOT or UNPIVOT")
                                    : Traced().obscured(type);
  traced.rename(names_in(node, "column_name_alias"));
  const std::string alias = text_of(node, "alias");
  traced.qualify(text_of(node, "schema_name"), alias.empty() ? text_of(node, "table_name") : alias);
  return traced;
}

Traced Tracer::table(const Json& node, const Frame& frame) {
  const std::string schema = text_of(node, "schema_name"), name = text_of(node, "table_name");
  if (const Traced* cte = schema.empty() ? frame.cte(name) : nullptr) return *cte;
  const std::string catalog = text_of(node, "catalog_name");
  const auto number =
      catalog.starts_with(kMark) ? parse_integer(catalog.substr(kMark.size())) : std::nullopt;
  const bool has_clauses = number && static_cast<size_t>(*number) < references_.size();
  const Reference reference = has_clauses ? references_[*number] : Reference();
  const std::optional<Known> known = lookup_(schema, name, reference.system);
  if (!known) return Traced().obscured(name);

  Traced traced{.tables = stored(known->table, std::string(kAllRows)).inputs};
  for (const std::string& column : known->columns) {
    const auto renamed = known->renamed.find(column);
    traced.columns.push_back(
        stored(known->table, renamed != known->renamed.end() ? renamed->second : column));
    traced.columns.back().name = column;
  }
  apply_clause(reference.valid, "valid", known->table, frame, traced);
  apply_clause(reference.system, "system", known->table, frame, traced);
  return traced;
}

// A range adds the period's columns, and a time that is another table's column is a join.
void Tracer::apply_clause(const Clause& clause, const std::string& axis, const std::string& table,
                          const Frame& frame, Traced& result) {
  for (const std::string& name : {"_" + axis + "_from", "_" + axis + "_to"}) {
    if (clause.form <= Clause::AsOf || result.find(name) != nullptr) continue;
    result.columns.push_back(stored(table, name));
  }
  for (const std::string& time : {clause.first.sql(), clause.second.sql()}) {
    if (time.empty() || !clause.names_column) continue;
    const std::string lead = fmt::format("{} time at", axis);
    if (const auto tree = parse("SELECT " + time)) {
      condition((*tree)["statements"][0]["node"]["select_list"][0], frame, Kind::Join, lead,
                result.rows);
    } else {
      add(result.rows, Inputs{unknown(fmt::format("{} {}", lead, time))});
    }
  }
}

Traced Tracer::join(const Json& node, const Frame& frame) {
  const Traced left = source(node["left"], frame);
  const Traced right = source(node["right"], {.outer = &frame, .from = &left});
  const Traced both = joined(left, right, "INNER", {});
  const bool is_natural = text_of(node, "ref_type") == "NATURAL";
  if (is_natural && !both.untraced.empty()) return both.obscured("NATURAL JOIN");

  Traced result = joined(left, right, text_of(node, "join_type"),
                         is_natural ? common_names(left, right) : names_in(node, "using_columns"));
  condition(member(node, "condition"), {.outer = &frame, .from = &both}, Kind::Join, "ON",
            result.rows);
  return result;
}

Traced Tracer::values(const Json& node, const Frame& frame) {
  const Traced nothing;
  Traced traced;
  for (const Json& row : node["values"]) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i == traced.columns.size()) traced.columns.push_back({fmt::format("col{}", i)});
      add(traced.columns[i].inputs, text_of(row[i], "class") == "CONSTANT"
                                        ? Inputs{{{}, Kind::Constant, {"VALUES"}}}
                                        : value(row[i], {.outer = &frame, .from = &nothing}));
    }
  }
  return traced;
}

// Only the functions named here have columns that their arguments alone decide.
Traced Tracer::table_function(const Json& node, const Frame& frame) {
  const Json& call = node["function"];
  const std::string name = ascii_lower(text_of(call, "function_name"));
  if (name != "unnest" && name != "range" && name != "generate_series") {
    return Traced().obscured(spelled(call));
  }
  const Traced nothing;
  Traced traced{.columns = {{name, value(call, {.outer = &frame, .from = &nothing})}}};
  if (text_of(node, "with_ordinality") == "WITH_ORDINALITY") {
    traced.columns.push_back({"ordinality", traced.columns[0].inputs});
  }
  return traced;
}

}  // namespace varve::query::lineage
