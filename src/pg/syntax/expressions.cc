// Reading expressions, by the precedence of their operators.
#include "base/text.h"
#include "pg/syntax/parser.h"
#include "pg/values/texts.h"

namespace varve::pg {

using enum Expression::Kind;

Node Parser::call_of(std::string function, Nodes arguments) {
  return make({Call, std::move(function), std::move(arguments)});
}

Node Parser::cast_of(const Node& node, TypeName type) {
  return make({.kind = Cast, .parts = {node}, .type = std::make_shared<TypeName>(std::move(type))});
}

// Reads an expression whose operators all bind more tightly than `binding`.
Node Parser::above(int binding) {
  const Deeper deeper(*this);
  Node left = prefixed();
  while (Node longer = continued(left, binding)) left = std::move(longer);
  return left;
}

Node Parser::prefixed() {
  if (take("not")) return negated(above(kAnd));
  if (peek().kind != Token::Operator || is_next("*")) return suffixed();
  const std::string sign = next_text();
  const Node operand = above(sign == "-" || sign == "+" ? kSign : kOther);
  if (sign != "-" || operand->kind != Number || operand->text.starts_with('-'))
    return make({Operator, sign, {operand}});
  return make({Number, "-" + operand->text});
}

// Returns null if nothing follows that binds tightly enough.
Node Parser::continued(const Node& left, int binding) {
  for (const auto& [word, own] : {std::pair("or", kOr), std::pair("and", kAnd)}) {
    if (own <= binding || !is_next(word)) continue;
    Nodes parts = {left};
    while (take(word)) parts.push_back(above(own));
    return make({Logic, ascii_upper(word), std::move(parts)});
  }
  if (kZone > binding && take("at time zone")) return call_of("timezone", {above(kZone), left});
  if (take("collate")) {
    const std::string collation = dotted_name().back();
    if (collation != "default" && collation != "C" && collation != "POSIX" &&
        collation != "ucs_basic")
      refuse("the collation " + collation);
    return left;
  }
  if (peek().kind == Token::Word && !is_next("operator")) {
    const Node longer = kIs > binding ? tested(left) : nullptr;
    return longer || kRange <= binding ? longer : ranged(left);
  }
  if (peek().kind != Token::Operator && !(is_next("operator") && is_next("(", 1))) return nullptr;
  constexpr std::pair<std::string_view, Binding> kBindings[] = {
      {"=", kComparison},  {"<>", kComparison}, {"<", kComparison}, {">", kComparison},
      {"<=", kComparison}, {">=", kComparison}, {"+", kSum},        {"-", kSum},
      {"*", kProduct},     {"/", kProduct},     {"%", kProduct},    {"^", kPower}};
  const auto* known =
      std::ranges::find(kBindings, peek().text, [](auto& one) { return one.first; });
  const int own = known != std::end(kBindings) ? known->second : kOther;
  return own > binding ? operation(left, operator_name(), own) : nullptr;
}

std::string Parser::operator_name() {
  if (!take("operator (")) return next_text();
  take("pg_catalog .");
  std::string sign = next_text();
  expect(")");
  return sign;
}

// Reads what follows an operator.
Node Parser::operation(const Node& left, const std::string& sign, int binding) {
  const std::string quantifier = take_any({"any", "some", "all"});
  if (quantifier.empty()) return make({Operator, sign, {left, above(binding)}});
  Expression compared{quantifier == "ALL" ? All : Any, sign, {left}};
  const Node other = is_next("(") ? bracketed() : (stop_here(), left);
  if (other->kind == Subquery) {
    compared.query = other->query;
  } else {
    compared.parts.push_back(other);
  }
  return make(std::move(compared));
}

Node Parser::tested(const Node& left) {
  if (take("isnull")) return make({Test, "NULL", {left}});
  if (take("notnull")) return make({Test, "NOT NULL", {left}});
  if (!take("is")) return nullptr;
  const bool is_denied = take("not");
  if (take("distinct from")) {
    const Node differs = make({Distinct, "", {left, above(kIs)}});
    return is_denied ? negated(differs) : differs;
  }
  const std::string what = take_any({"null", "true", "false", "unknown"});
  if (what.empty()) stop_here();
  return make({Test, (is_denied ? "NOT " : "") + (what == "UNKNOWN" ? "NULL" : what), {left}});
}

Node Parser::between(const Node& left) {
  const bool is_symmetric = take_any({"symmetric", "asymmetric"}) == "SYMMETRIC";
  const Node low = above(kRange);
  expect("and");
  const Node high = above(kRange);
  const auto within = [&](const Node& from, const Node& to) {
    return make(
        {Logic, "AND", {make({Operator, ">=", {left, from}}), make({Operator, "<=", {left, to}})}});
  };
  return is_symmetric ? make({Logic, "OR", {within(low, high), within(high, low)}})
                      : within(low, high);
}

Node Parser::ranged(const Node& left) {
  const size_t start = next_;
  const bool is_denied = take("not");
  const std::string word = take_any({"between", "in", "like", "ilike", "similar to", "overlaps"});
  if (word.empty()) return next_ = start, nullptr;
  Node test;
  if (word == "BETWEEN") {
    test = between(left);
  } else if (word == "OVERLAPS") {
    Nodes ends = left->parts;
    ends.append_range(primary()->parts);
    test = call_of("overlaps", std::move(ends));
  } else if (word == "IN") {
    const Node other = is_next("(") ? bracketed() : (stop_here(), left);
    Expression sought{other->kind == Subquery ? Any : In, "=", {left}, {}, {}, other->query};
    // Brackets round one row are not those of a list.
    if (other->kind == Row && !(left->kind == Row && other->parts[0]->kind != Row)) {
      sought.parts.append_range(other->parts);
    } else if (other->kind != Subquery) {
      sought.query = nullptr;
      sought.parts.push_back(other);
    }
    test = make(std::move(sought));
  } else {
    const bool is_similar = word == "SIMILAR TO";
    const std::string sign = is_similar ? "~" : word == "LIKE" ? "~~" : "~~*";
    test = operation(left, is_denied ? "!" + sign : sign, kRange);
    const Node escape = take("escape") ? above(kRange)
                        : is_similar   ? make({String, "\\"})
                                       : nullptr;
    if (!escape) return test;
    const Node pattern =
        call_of(is_similar ? "similar_to_escape" : "like_escape", {test->parts.back(), escape});
    if (test->kind != Operator) refuse("ESCAPE with ANY or ALL");
    return make({Operator, test->text, {left, pattern}});
  }
  return is_denied ? negated(test) : test;
}

Node Parser::suffixed() {
  Node node = primary();
  while (true) {
    if (take("::")) {
      node = cast_of(node, type_name());
    } else if (take(".")) {
      node = is_next("*") ? (refuse("(…).*"), node) : make({Field, label(), {node}});
    } else if (take("[")) {
      const Node first = is_next(":") ? nullptr : expression();
      node = !take(":") ? make({Subscript, "", {node, first}})
                        : make({Slice, "", {node, first, is_next("]") ? nullptr : expression()}});
      expect("]");
    } else {
      return node;
    }
  }
}

// Reads a subquery, a row, or an expression in brackets.
Node Parser::bracketed() {
  if (starts_query()) return make({.kind = Subquery, .query = subquery()});
  expect("(");
  Nodes parts = list(&Parser::expression);
  expect(")");
  return parts.size() == 1 ? parts[0] : make({Row, "", std::move(parts)});
}

Node Parser::conditional() {
  const Node subject = is_next("when") ? nullptr : expression();
  Nodes parts;
  do {
    expect("when");
    parts.push_back(subject ? make({Operator, "=", {subject, expression()}}) : expression());
    expect("then");
    parts.push_back(expression());
  } while (is_next("when"));
  parts.push_back(take("else") ? expression() : make({}));
  expect("end");
  return make({Case, "", std::move(parts)});
}

Node Parser::array() {
  if (is_next("(")) return make({.kind = Array, .query = subquery()});
  expect("[");
  if (is_next("[")) refuse("an array of several dimensions");
  Nodes items = is_next("]") ? Nodes() : list(&Parser::expression);
  expect("]");
  return make({Array, "", std::move(items)});
}

// Reads the like of DATE '2020-01-31', or returns null.
Node Parser::typed_literal() {
  const bool has_precision = is_next("(", 1) && is_next(")", 3) && peek(4).kind == Token::String;
  const bool has_words = (is_next("double") && is_next("precision", 1)) ||
                         ((is_next("with", 1) || is_next("without", 1)) && is_next("time", 2));
  if (!is_name() || (peek(1).kind != Token::String && !has_precision && !has_words)) return nullptr;
  TypeName type = type_name();
  if (peek().kind != Token::String) stop_here();
  const Node text = make({String, next_text()});
  if (type.name == "interval") type.unit = interval_unit();
  if (type.name == "bpchar" && !has_precision) type.modifiers.clear();
  return cast_of(text, std::move(type));
}

Node Parser::primary() {
  const Token::Kind kind = peek().kind;
  if (kind == Token::Number || kind == Token::String || kind == Token::Parameter)
    return make({kind == Token::Number   ? Number
                 : kind == Token::String ? String
                                         : Parameter,
                 next_text()});
  if (is_next("(")) return bracketed();
  if (take("null")) return make({});
  if (is_next("true") || is_next("false")) return make({Truth, next_text()});
  if (take("case")) return conditional();
  if (take("array")) return array();
  if (take("*")) return make({Star});
  if (Node node = typed_literal()) return node;
  if (Node node = special_call()) return node;
  const bool is_function = is_next("(", 1) && (is_next("left") || is_next("right"));
  if (!is_name() && !is_function) return stop_here(), make({});
  Names names = dotted_name();
  if (take("(")) return call(names.back());
  return make({.kind = take(". *") ? Star : Column, .names = std::move(names)});
}

}  // namespace varve::pg
