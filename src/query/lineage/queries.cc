// The part of a Tracer that follows queries: CTEs, set operations, and the clauses of a SELECT.
#include <algorithm>

#include "duck/parse.h"
#include "query/lineage/tracer.h"

namespace varve::query::lineage {
namespace {

using duck::text_of;

size_t input_count(const Traced& traced) {
  size_t count = traced.rows.size() + traced.tables.size() + traced.untraced.size();
  for (const OutputColumn& column : traced.columns) count += column.inputs.size();
  return count;
}

// Tells whether an entry of EXCLUDE or RENAME, which may have a table, is of this column.
bool picks(const Json& entry, const OutputColumn& column) {
  if (entry.is_string()) return same_name(entry.get<std::string>(), column.name);
  const std::string table = text_of(entry, "table");
  return same_name(text_of(entry, "column"), column.name) &&
         (table.empty() || same_name(table, column.table));
}

bool is_star(const Json& node) { return text_of(node, "class") == "STAR"; }

}  // namespace

Traced Tracer::query(const Json& node, const Frame& outer) {
  Frame frame{.outer = &outer};
  for (const Json& cte : member(member(node, "cte_map"), "map")) {
    Traced traced = query(cte["value"]["query"]["node"], frame);
    traced.rename(names_in(cte["value"], "aliases"));
    frame.ctes.emplace_back(text_of(cte, "key"), std::move(traced));
  }
  const std::string type = text_of(node, "type");
  if (type == "SELECT_NODE") return select(node, frame);
  if (type == "RECURSIVE_CTE_NODE") return recursive(node, frame);
  if (type != "SET_OPERATION_NODE" || member(node, "left").is_null())
    return Traced().obscured(type);

  Traced result = combined(query(node["left"], frame), query(node["right"], frame),
                           text_of(node, "setop_type"), member(node, "setop_all") == true);
  const Traced outputs = result;
  apply_modifiers(node, {.outer = &frame, .from = &outputs}, result);
  return result;
}

// Each round can carry an input one column further, so it goes on until nothing is new.
Traced Tracer::recursive(const Json& node, const Frame& outer) {
  Frame frame{.outer = &outer};
  Traced& result =
      frame.ctes.emplace_back(text_of(node, "cte_name"), query(node["left"], outer)).second;
  result.rename(names_in(node, "aliases"));
  for (size_t before = 0; std::exchange(before, input_count(result)) != input_count(result);) {
    result =
        combined(result, query(node["right"], frame), "UNION", member(node, "union_all") == true);
  }
  return result;
}

Traced Tracer::select(const Json& node, const Frame& outer) {
  const Traced from = source(node["from_table"], outer);
  Traced result{.rows = from.rows, .tables = from.tables};
  const Frame frame{.outer = &outer, .from = &from, .selected = &result};

  const bool groups_by_all = text_of(node, "aggregate_handling") == "FORCE_AGGREGATES";
  const std::string by_all[] = {"GROUP BY ALL"};
  for (const Json& item : node["select_list"]) {
    size_t next = result.columns.size();
    select_item(item, frame, result);
    if (!groups_by_all || contains(item, [&](auto& part) { return is_aggregate(part); })) continue;
    for (; next < result.columns.size(); ++next) {
      add(result.rows, result.columns[next].inputs, Kind::Grouping, by_all);
    }
  }
  condition(member(node, "where_clause"), frame, Kind::Filter, "WHERE", result.rows);
  for (const Json& term : member(node, "group_expressions")) {
    by_output(term, frame, Kind::Grouping, "GROUP BY", result);
  }
  condition(member(node, "having"), frame, Kind::Filter, "HAVING", result.rows);
  condition(member(node, "qualify"), frame, Kind::Filter, "QUALIFY", result.rows);
  apply_modifiers(node, frame, result);
  return result;
}

void Tracer::select_item(const Json& item, const Frame& frame, Traced& result) {
  const std::string alias = text_of(item, "alias");
  const Json& pattern = member(item, "expr");
  if (is_star(item) && alias.empty() &&
      (pattern.is_null() || text_of(pattern, "class") == "CONSTANT")) {
    select_star(item, frame, result);
  } else if (contains(item, is_star)) {
    add(result.untraced, frame.from->obscured(spelled(item)).untraced);
  } else if (!alias.empty()) {
    result.columns.push_back({alias, value(item, frame)});
  } else {
    const std::vector<std::string> parts = names_in(item, "column_names");
    result.columns.push_back({parts.empty() ? spelled(item) : parts.back(), value(item, frame)});
  }
}

void Tracer::select_star(const Json& star, const Frame& frame, Traced& result) {
  const std::string table = text_of(star, "relation_name");
  const std::string pattern = text_of(member(member(star, "expr"), "value"), "value");
  const auto is_in_star = [&](const OutputColumn& column) {
    return table.empty() ? !column.needs_table : same_name(column.table, table);
  };
  // Either the table's columns are not known, or it is a struct.
  if (!frame.from->untraced.empty() || std::ranges::none_of(frame.from->columns, is_in_star)) {
    add(result.untraced, frame.from->untraced.empty() ? frame.from->obscured(spelled(star)).untraced
                                                      : frame.from->untraced);
  }
  for (const OutputColumn& column : frame.from->columns) {
    const auto is_it = [&](const Json& entry) { return picks(entry, column); };
    if (!is_in_star(column) || std::ranges::any_of(member(star, "exclude_list"), is_it) ||
        std::ranges::any_of(member(star, "qualified_exclude_list"), is_it) ||
        (!pattern.empty() && !matches(column.name, pattern))) {
      continue;
    }
    OutputColumn output{column.name, column.inputs};
    for (const Json& entry : member(star, "replace_list")) {
      if (is_it(entry["key"])) output.inputs = value(entry["value"], frame);
    }
    for (const Json& entry : member(star, "rename_list")) {
      if (is_it(entry["key"])) output.name = text_of(entry, "value");
    }
    result.columns.push_back(std::move(output));
  }
}

// An order matters to the values only where it decides which rows are kept.
void Tracer::apply_modifiers(const Json& node, const Frame& frame, Traced& result) {
  bool keeps_first = false;
  for (const Json& modifier : member(node, "modifiers")) {
    const std::string type = text_of(modifier, "type");
    const Json& targets = member(modifier, "distinct_on_targets");
    keeps_first |= type.starts_with("LIMIT") || !targets.empty();
    for (const Json& term : targets) by_output(term, frame, Kind::Grouping, "DISTINCT ON", result);
    if (type != "DISTINCT_MODIFIER" || !targets.empty()) continue;
    const std::string step[] = {"DISTINCT"};
    for (const OutputColumn& column : result.columns)
      add(result.rows, column.inputs, Kind::Grouping, step);
  }
  if (!keeps_first) return;
  for (const Json& modifier : node["modifiers"]) {
    for (const Json& order : member(modifier, "orders")) {
      by_output(order["expression"], frame, Kind::Sort, "ORDER BY", result);
    }
  }
}

// Follows a term that may be ALL or the position of a result's column. Except in GROUP BY, it may
// also be that column's name.
void Tracer::by_output(const Json& term, const Frame& frame, Kind kind, std::string_view clause,
                       Traced& result) {
  const Json& position = member(member(term, "value"), "value");
  const std::vector<std::string> parts = names_in(term, "column_names");
  const bool by_name = parts.size() == 1 && clause != "GROUP BY";
  const bool by_position = is_star(term) || position.is_number_integer();
  if (by_position && !result.untraced.empty()) {
    add(result.rows, result.obscured(std::string(clause)).untraced);
    return;
  }
  bool found = false;
  for (size_t i = 0; i < result.columns.size(); ++i) {
    const OutputColumn& column = result.columns[i];
    if (!is_star(term) && position != i + 1 && !(by_name && same_name(parts[0], column.name)))
      continue;
    const std::string step[] = {std::string(clause) + " " + column.name};
    add(result.rows, column.inputs, kind, step);
    found = true;
  }
  if (!found) condition(term, frame, kind, clause, result.rows);
}

}  // namespace varve::query::lineage
