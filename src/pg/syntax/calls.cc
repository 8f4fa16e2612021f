// Reading calls of functions, with the words that SQL puts inside and after their brackets.
#include "base/text.h"
#include "pg/syntax/parser.h"
#include "pg/values/texts.h"

namespace varve::pg {

using enum Expression::Kind;

Node Parser::substring_call() {
  Nodes arguments = {expression()};
  if (take(",")) {
    arguments.append_range(list(&Parser::expression));
  } else {
    arguments.push_back(take("from") ? expression() : make({Number, "1"}));
    if (take("for")) arguments.push_back(expression());
  }
  return call_of("substring", std::move(arguments));
}

Node Parser::trim_call() {
  const std::string side = take_any({"both", "leading", "trailing"});
  Nodes arguments = is_next("from") ? Nodes() : list(&Parser::expression);
  if (take("from")) arguments.insert_range(arguments.begin(), list(&Parser::expression));
  return call_of(side == "LEADING"    ? "ltrim"
                 : side == "TRAILING" ? "rtrim"
                                      : "btrim",
                 std::move(arguments));
}

// Returns null unless a call comes next that has a syntax of its own.
Node Parser::special_call() {
  const std::string word =
      ascii_lower(take_any({"current_date", "current_timestamp", "current_time", "localtimestamp",
                            "localtime", "current_user", "current_role", "session_user", "user",
                            "current_catalog", "current_schema"}));
  if (!word.empty()) return take("(") ? call(word) : call_of(word, {});
  if (!is_next("(", 1)) return nullptr;
  if (take("exists")) return make({.kind = Exists, .query = subquery()});
  Node node;
  if (take("cast (")) {
    const Node value = expression();
    expect("as");
    node = cast_of(value, type_name());
  } else if (take("row (")) {
    node = make({Row, "", list(&Parser::expression)});
  } else if (take("extract (")) {
    const Node unit = make({String, next_text()});
    expect("from");
    node = call_of("extract", {unit, expression()});
  } else if (take("position (")) {
    const Node part = above(kRange);
    expect("in");
    node = call_of("position", {above(kRange), part});
  } else if (take("overlay (")) {
    Nodes arguments = {expression()};
    while (!take_any({"placing", "from", "for", ","}).empty()) arguments.push_back(expression());
    node = call_of("overlay", std::move(arguments));
  } else if (take("substring (")) {
    node = substring_call();
  } else if (take("trim (")) {
    node = trim_call();
  } else {
    return nullptr;
  }
  expect(")");
  return node;
}

// Reads what follows the opening bracket.
Node Parser::call(std::string function) {
  CallClauses clauses{.is_distinct = take_any({"distinct", "all"}) == "DISTINCT"};
  const auto argument = [&](Parser*) {
    if (take("variadic")) refuse("VARIADIC");
    clauses.argument_names.push_back(is_next("=>", 1) || is_next(":=", 1) ? name() : "");
    take_any({"=>", ":="});
    return expression();
  };
  Nodes arguments = is_next(")") || take("*") ? Nodes() : list(argument);
  if (take("order by")) clauses.order = list(&Parser::order);
  expect(")");
  if (take("within group ( order by")) {
    clauses.is_within_group = true;
    clauses.order = list(&Parser::order);
    expect(")");
  }
  if (take("filter ( where")) {
    clauses.filter = expression();
    expect(")");
  }
  if (take("over")) clauses.window = is_next("(") ? window() : Window{name()};
  return make({.kind = Call,
               .text = std::move(function),
               .parts = std::move(arguments),
               .clauses = std::make_shared<CallClauses>(std::move(clauses))});
}

Order Parser::order() {
  Order order{expression(), take_any({"asc", "desc"}) == "DESC"};
  const std::string nulls = take_any({"nulls first", "nulls last"});
  order.nulls_first = nulls.empty() ? order.descends : nulls == "NULLS FIRST";
  return order;
}

Window::Bound Parser::bound() {
  Window::Bound bound{.words =
                          take_any({"unbounded preceding", "unbounded following", "current row"})};
  if (bound.words.empty()) bound = {above(kAnd), take_any({"preceding", "following"})};
  if (bound.words.empty()) stop_here();
  return bound;
}

Window Parser::window() {
  expect("(");
  Window window;
  if (is_name() && !is_next("partition") && !is_next("rows") && !is_next("range") &&
      !is_next("groups"))
    window.base = name();
  if (take("partition by")) window.partition = list(&Parser::expression);
  if (take("order by")) window.order = list(&Parser::order);
  window.unit = take_any({"rows", "range", "groups"});
  if (!window.unit.empty()) {
    const bool has_end = take("between");
    window.start = bound();
    if (has_end) expect("and");
    window.end = has_end ? bound() : Window::Bound{.words = "CURRENT ROW"};
    window.exclusion =
        take_any({"exclude current row", "exclude group", "exclude ties", "exclude no others"});
  }
  expect(")");
  return window;
}

}  // namespace varve::pg
