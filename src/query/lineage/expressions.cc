// The part of a Tracer that follows expressions.
#include <algorithm>

#include "base/text.h"
#include "duck/parse.h"
#include "query/lineage/tracer.h"

namespace varve::query::lineage {
namespace {

using duck::text_of;

// DuckDB parses these keywords as columns.
bool is_keyword(std::string_view name) {
  const std::string word = ascii_lower(name);
  return word.starts_with("current_") || word.starts_with("localtime") || word == "user" ||
         word == "session_user";
}

// In any other function, `x -> y` reads the member y of the JSON value x.
bool takes_lambda(std::string_view function) {
  return std::ranges::any_of(std::array{"transform", "apply", "filter", "reduce"},
                             [&](auto word) { return function.ends_with(word); }) &&
         !function.starts_with("json");
}

bool is_value(const Input& input) {
  return carries_values(input.kind) && input.kind != Kind::Constant;
}

// Returns what a part of kind `inner` is to an expression that is itself of kind `outer`.
Kind within(Kind outer, Kind inner) {
  return carries_values(outer) ? std::max(outer, inner) : outer;
}

}  // namespace

Inputs Tracer::value(const Json& expression, const Frame& frame) {
  const std::string type = text_of(expression, "class");
  const bool is_column = type == "COLUMN_REF" || type == "POSITIONAL_REFERENCE";
  Inputs parts;
  gather(expression, frame, is_column ? Kind::Identity : Kind::Transformation, parts);
  if (is_column && !parts.empty()) return parts;

  if (std::ranges::any_of(parts, is_value)) {
    std::erase_if(parts, [](const Input& input) { return input.kind == Kind::Constant; });
  } else if (parts.empty()) {
    parts.push_back({{}, Kind::Constant});
  }
  const std::string step[] = {spelled(expression)};
  Inputs inputs;
  add(inputs, parts, Kind::Identity, step);
  return inputs;
}

void Tracer::condition(const Json& expression, const Frame& frame, Kind kind,
                       std::string_view clause, Inputs& rows) {
  Inputs parts;
  gather(expression, frame, Kind::Identity, parts);
  if (parts.empty()) return;
  const std::string step[] = {std::string(clause) + " " + spelled(expression)};
  add(rows, parts, kind, step);
}

// `node` is an expression, or anything that holds some.
void Tracer::gather(const Json& node, const Frame& frame, Kind kind, Inputs& inputs) {
  const std::string type = text_of(node, "class");
  if (!node.is_structured() || type == "CONSTANT") return;
  if (type == "COLUMN_REF") {
    const std::vector<std::string> parts = names_in(node, "column_names");
    const Inputs otherwise = is_keyword(parts[0]) ? Inputs() : Inputs{unknown(spelled(node))};
    add(inputs, frame.resolve(parts).value_or(otherwise), kind);
  } else if (type == "FUNCTION" || type == "WINDOW") {
    gather_call(node, frame, kind, inputs);
  } else if (type == "SUBQUERY") {
    gather_subquery(node, frame, kind, inputs);
  } else if (type == "POSITIONAL_REFERENCE" || type == "STAR") {
    add(inputs, frame.rows().obscured(spelled(node)).untraced);
  } else {
    for (const Json& part : node) gather(part, frame, kind, inputs);
  }
}

void Tracer::gather_call(const Json& call, const Frame& frame, Kind kind, Inputs& inputs) {
  const std::string name = ascii_lower(text_of(call, "function_name"));
  const bool aggregates = is_aggregate(call) || text_of(call, "type") == "WINDOW_AGGREGATE";
  const Kind role = within(kind, aggregates ? Kind::Aggregation : Kind::Transformation);

  // x.upper() is upper(x).
  std::vector<std::string> receiver = {text_of(call, "catalog"), text_of(call, "schema")};
  std::erase(receiver, "");
  Inputs arguments;
  if (!receiver.empty() && receiver[0] != "main")
    arguments = frame.resolve(receiver).value_or(Inputs());

  for (const Json& argument : member(call, "children")) {
    if (text_of(argument, "class") != "LAMBDA" || !takes_lambda(name)) {
      gather(argument, frame, Kind::Identity, arguments);
      continue;
    }
    Frame body{.outer = &frame};
    std::ignore = duck::walk(argument["lhs"], [&](const Json& part) {
      body.parameters.append_range(names_in(part, "column_names"));
      return Status();
    });
    gather(argument["expr"], body, Kind::Identity, arguments);
  }
  add(inputs, arguments, role);
  // Like count(*) and row_number(), this call reads no column, but the rows themselves.
  if (std::ranges::none_of(arguments, is_value) &&
      (aggregates || text_of(call, "class") == "WINDOW")) {
    add(inputs, frame.rows().tables, role);
  }

  const std::pair<const char*, Kind> others[] = {
      {"offset_expr", Kind::Window}, {"default_expr", Kind::Transformation},
      {"filter", Kind::Filter},      {"filter_expr", Kind::Filter},
      {"order_bys", Kind::Sort},     {"arg_orders", Kind::Sort},
      {"partitions", Kind::Window},  {"orders", Kind::Window},
      {"start_expr", Kind::Window},  {"end_expr", Kind::Window}};
  for (const auto& [part, inner] : others)
    gather(member(call, part), frame, within(kind, inner), inputs);
}

void Tracer::gather_subquery(const Json& node, const Frame& frame, Kind kind, Inputs& inputs) {
  const Traced inner = query(node["subquery"]["node"], frame);
  gather(member(node, "child"), frame, kind, inputs);
  if (text_of(node, "subquery_type").ends_with("EXISTS")) {
    add(inputs, inner.tables, kind);
  } else {
    for (const OutputColumn& column : inner.columns) add(inputs, column.inputs, kind);
    add(inputs, inner.untraced);
  }
  add(inputs, inner.rows, kind);
}

bool Tracer::is_aggregate(const Json& node) const {
  return text_of(node, "class") == "FUNCTION" &&
         aggregates_.contains(ascii_lower(text_of(node, "function_name")));
}

bool Tracer::contains(const Json& node, const std::function<bool(const Json&)>& test) {
  if (!node.is_structured() || text_of(node, "class") == "SUBQUERY") return false;
  return test(node) ||
         std::ranges::any_of(node, [&](const Json& part) { return contains(part, test); });
}

}  // namespace varve::query::lineage
