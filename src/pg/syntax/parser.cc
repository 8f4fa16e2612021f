// Reading words, names and types.
#include "pg/syntax/parser.h"

#include "pg/values/faults.h"
#include "pg/values/intervals.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

constexpr int kDeepest = 150;
constexpr int kHighest = 300;  // A chain such as a + b + c is as high as it is long.

Error too_deep() {
  return duck::query_error(sqlstate::kTooComplex, "the statement is nested too deeply",
                           "write it with fewer levels, or fewer operators in a row");
}

}  // namespace

Result<Statement> parse_statement(std::string_view sql) {
  Parser parser(TRY(tokenise(sql)));
  Statement statement = parser.statement();
  parser.take(";");
  if (parser.peek().kind != Token::End) parser.stop_here();
  TRY(Status(parser.status_));
  return statement;
}

Parser::Deeper::Deeper(Parser& parser) : parser_(parser) {
  if (++parser.depth_ > kDeepest) parser.stop(too_deep());
}

const Token& Parser::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool Parser::is_next(std::string_view text, size_t ahead) const {
  const Token& token = peek(ahead);
  return token.text == text &&
         (token.kind == Token::Word || token.kind == Token::Operator || token.kind == Token::Mark);
}

bool Parser::is_name(size_t ahead) const {
  const Token& token = peek(ahead);
  return token.kind == Token::QuotedName || (token.kind == Token::Word && !is_reserved(token.text));
}

std::string Parser::next_text() {
  std::string text = peek().text;
  ++next_;
  return text;
}

bool Parser::take(std::string_view phrase) {
  size_t count = 0;
  for (size_t end = 0; end != std::string_view::npos; phrase.remove_prefix(end + 1)) {
    if (!phrase.starts_with(peek(count).text)) return false;
    end = phrase.find(' ');
    if (!is_next(phrase.substr(0, end), count++)) return false;
  }
  next_ += count;
  return true;
}

std::string Parser::take_any(std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    if (take(phrase)) return ascii_upper(phrase);
  }
  return "";
}

void Parser::expect(std::string_view phrase) {
  if (!take(phrase)) stop_here();
}

void Parser::stop(Error error) {
  if (status_) status_ = fail(std::move(error));
  next_ = tokens_.size();
}

void Parser::stop_here() {
  stop(duck::query_error(
      sqlstate::kSyntax,
      peek().kind == Token::End ? "the statement ends too soon"
                                : "syntax error at or near " + in_quotes(peek().text),
      "the dialect is PostgreSQL's; for DuckDB's, SET varve.dialect = 'duckdb'"));
}

void Parser::refuse(std::string_view what) { stop(unsupported(what).error()); }

std::string Parser::name() {
  if (!is_name()) stop_here();
  return next_text();
}

// After AS or a dot, any word will do.
std::string Parser::label() { return peek().kind == Token::Word ? next_text() : name(); }

Names Parser::dotted_name() {
  Names names = {label()};
  while (!is_next("*", 1) && take(".")) names.push_back(label());
  return names;
}

Names Parser::names_in_brackets() {
  expect("(");
  Names names = list(&Parser::name);
  expect(")");
  return names;
}

Node Parser::make(Expression expression) {
  for (const Node& part : expression.parts)
    expression.height = std::max(expression.height, part ? part->height + 1 : 0);
  if (expression.height > kHighest) stop(too_deep());
  return std::make_shared<const Expression>(std::move(expression));
}

std::string Parser::interval_unit() {
  const std::string unit = take_any({"year", "month", "day", "hour", "minute", "second"});
  if (!unit.empty() && (is_next("to") || is_next("(")) && !unit_named(peek(1).text).empty())
    refuse("an interval with a range of fields");
  return ascii_lower(unit);
}

TypeName Parser::type_name() {
  const bool is_quoted = peek().kind == Token::QuotedName || is_next(".", 1);
  TypeName type;
  if (take("double precision")) {
    type.name = "float8";
  } else if (!take_any({"character varying", "char varying"}).empty()) {
    type.name = "varchar";
  } else {
    type.name = dotted_name().back();
  }
  if (take("(")) {
    for (const Node& one : list(&Parser::expression))
      type.modifiers.push_back(parse_integer(one->text).value_or(-1));
    expect(")");
  }
  if (type.name == "float" && !type.modifiers.empty())
    type.name = type.modifiers[0] <= 24 ? "float4" : "float8";
  if (!is_quoted && (type.name == "char" || type.name == "character")) {
    type.name = "bpchar";
    if (type.modifiers.empty()) type.modifiers = {1};
  }
  if (type.name == "interval") type.unit = interval_unit();
  if (type.name == "time" || type.name == "timestamp") {
    if (take_any({"with time zone", "without time zone"}) == "WITH TIME ZONE") type.name += "tz";
  }
  type.is_array = take("array");
  while (take("[")) {
    if (peek().kind == Token::Number) ++next_;
    expect("]");
    type.is_array = true;
  }
  return type;
}

}  // namespace varve::pg
