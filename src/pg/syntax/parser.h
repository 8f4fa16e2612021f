// PostgreSQL's grammar of queries and writes, with Varve's temporal clauses.
#pragma once

#include <algorithm>
#include <functional>

#include "pg/syntax/lexer.h"
#include "pg/syntax/tree.h"

namespace varve::pg {

Result<Statement> parse_statement(std::string_view sql);

// Reads by recursive descent. At its first fault it skips to the end, so each loop stops by itself
// and only parse_statement() has to check.
class Parser {
 private:
  friend Result<Statement> parse_statement(std::string_view sql);

  // A higher one binds more tightly.
  enum Binding {
    kOr = 1,
    kAnd,
    kNot,
    kIs,
    kComparison,
    kRange,
    kOther,
    kSum,
    kProduct,
    kPower,
    kZone,
    kSign
  };

  // While it lives, the parser is one level deeper.
  class Deeper {
   public:
    explicit Deeper(Parser& parser);
    ~Deeper() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  // These are defined in parser.cc.
  [[nodiscard]] const Token& peek(size_t ahead = 0) const;
  [[nodiscard]] bool is_next(std::string_view text, size_t ahead = 0) const;
  [[nodiscard]] bool is_name(size_t ahead = 0) const;
  std::string next_text();
  // Moves past these words and signs, which have spaces between them, if they come next.
  bool take(std::string_view phrase);
  // Returns, in upper case, the one of them that it took, or else an empty string.
  std::string take_any(std::initializer_list<std::string_view> phrases);
  void expect(std::string_view phrase);
  void stop(Error error);
  void stop_here();
  void refuse(std::string_view what);
  std::string name();
  std::string label();
  Names dotted_name();
  Names names_in_brackets();
  Node make(Expression expression);
  TypeName type_name();
  std::string interval_unit();

  template <class Read>
  auto list(const Read& read) {
    std::vector<std::invoke_result_t<Read, Parser*>> items;
    do {
      items.push_back(std::invoke(read, this));
    } while (take(","));
    return items;
  }

  // These are defined in expressions.cc.
  Node expression() { return above(0); }
  Node above(int binding);
  Node prefixed();
  Node continued(const Node& left, int binding);
  Node tested(const Node& left);
  Node ranged(const Node& left);
  Node between(const Node& left);
  Node operation(const Node& left, const std::string& sign, int binding);
  std::string operator_name();
  Node suffixed();
  Node primary();
  Node bracketed();
  Node conditional();
  Node array();
  Node typed_literal();
  Node negated(const Node& node) { return make({Expression::Logic, "NOT", {node}}); }
  Node call_of(std::string function, Nodes arguments);
  Node cast_of(const Node& node, TypeName type);

  // These are defined in calls.cc.
  Node special_call();
  Node substring_call();
  Node trim_call();
  Node call(std::string function);
  Order order();
  Window window();
  Window::Bound bound();

  // These are defined in queries.cc.
  Statement statement();
  void change(Statement& statement);
  [[nodiscard]] bool starts_query() const;
  With with();
  Query query();
  std::shared_ptr<const Query> subquery();
  Query combination(bool of_intersections);
  Query simple_query();
  void select_clauses(Query& query);
  void ending(Query& query);
  Item item();
  Node group();
  Source source();
  Source single_source();
  TemporalClause temporal_clause();
  void alias(Source& source);

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  Status status_;
};

}  // namespace varve::pg
