// Reading statements, queries and what they select from.
#include <array>
#include <deque>

#include "base/text.h"
#include "pg/syntax/parser.h"

namespace varve::pg {

Statement Parser::statement() {
  Statement statement;
  const size_t start = next_;
  statement.with = with();
  if (take("insert into")) {
    statement.kind = Statement::Insert;
    statement.target.names = dotted_name();
    if (is_next("(") && !starts_query()) statement.columns = names_in_brackets();
    statement.query = query();
  } else if (is_next("update") || is_next("delete")) {
    change(statement);
  } else {
    next_ = status_ ? start : next_;
    return {.query = query()};
  }
  if (is_next("returning") || is_next("on")) refuse(is_next("on") ? "ON CONFLICT" : "RETURNING");
  return statement;
}

void Parser::change(Statement& statement) {
  const bool updates = take("update");
  if (!updates) expect("delete from");
  statement.kind = updates ? Statement::Update : Statement::Delete;
  statement.target.names = dotted_name();
  if (!is_next("set")) alias(statement.target);
  if (updates) {
    expect("set");
    statement.query.items = list([this](Parser*) {
      std::string column = name();
      expect("=");
      return Item{expression(), std::move(column)};
    });
  }
  if (take(updates ? "from" : "using")) statement.query.from = list(&Parser::source);
  if (take("where")) statement.query.where = expression();
}

// Tells whether the bracket that comes next holds a query. In ((SELECT 1) + 1) it does not.
bool Parser::starts_query() const {
  size_t opened = 0;
  while (is_next("(", opened)) ++opened;
  if (!std::ranges::any_of(std::array{"select", "with", "values", "table", "from"},
                           [&](const char* word) { return is_next(word, opened); }))
    return false;
  for (size_t at = opened, depth = opened; opened > 1 && peek(at).kind != Token::End; ++at) {
    depth += is_next("(", at) ? 1 : is_next(")", at) ? -1 : 0;
    if (depth >= opened) continue;
    opened = depth;
    if (std::ranges::none_of(
            std::array{")", "union", "intersect", "except", "order", "limit", "offset"},
            [&](const char* word) { return is_next(word, at + 1); }))
      return false;
  }
  return opened > 0;
}

With Parser::with() {
  if (!take("with")) return {};
  return {take("recursive"), list([this](Parser*) {
            NamedQuery named{name(), is_next("(") ? names_in_brackets() : Names()};
            expect("as");
            take_any({"materialized", "not materialized"});
            named.query = subquery();
            return named;
          })};
}

std::shared_ptr<const Query> Parser::subquery() {
  expect("(");
  auto inner = std::make_shared<const Query>(query());
  expect(")");
  return inner;
}

Query Parser::query() {
  const Deeper deeper(*this);
  With named = with();
  Query query = combination(false);
  if (!named.queries.empty() && !query.with.queries.empty()) stop_here();
  if (!named.queries.empty()) query.with = std::move(named);
  ending(query);
  return query;
}

// INTERSECT binds more tightly than UNION and EXCEPT. A run of one operation makes one query.
Query Parser::combination(bool of_intersections) {
  const auto operand = [&] { return of_intersections ? simple_query() : combination(true); };
  Query left = operand();
  std::deque<Deeper> levels;
  while (true) {
    std::string operation =
        of_intersections ? take_any({"intersect"}) : take_any({"union", "except"});
    if (operation.empty()) return left;
    if (take_any({"all", "distinct"}) == "ALL") operation += " ALL";
    if (levels.empty() || left.operation != operation) {
      levels.emplace_back(*this);
      auto first = std::make_shared<const Query>(std::move(left));
      left = {.kind = Query::Combination, .operation = operation, .branches = {std::move(first)}};
    }
    left.branches.push_back(std::make_shared<const Query>(operand()));
  }
}

Query Parser::simple_query() {
  Query query;
  if (is_next("(")) return *subquery();
  if (take("values")) {
    query.kind = Query::Values;
    query.rows = list([this](Parser*) {
      expect("(");
      Nodes row = list(&Parser::expression);
      expect(")");
      return row;
    });
    return query;
  }
  // As in DuckDB, a query may start with FROM.
  if (is_next("from") || is_next("table")) {
    query.items = {{make({Expression::Star})}};
    if (take("table")) query.from = {single_source()};
  } else {
    expect("select");
    query.is_distinct = take_any({"distinct", "all"}) == "DISTINCT";
    if (query.is_distinct && take("on (")) {
      query.distinct_on = list(&Parser::expression);
      expect(")");
    }
    if (!is_next("from")) query.items = list(&Parser::item);
  }
  select_clauses(query);
  return query;
}

void Parser::select_clauses(Query& query) {
  if (take("from")) query.from = list(&Parser::source);
  if (take("where")) query.where = expression();
  if (take("group by")) query.groups = list(&Parser::group);
  if (take("having")) query.having = expression();
  if (!take("window")) return;
  query.windows = list([this](Parser*) {
    std::string own = name();
    expect("as");
    return std::pair(std::move(own), window());
  });
}

void Parser::ending(Query& query) {
  // A query in brackets may have these clauses already.
  const auto set = [this](auto& clause, bool is_set, auto value) {
    if (is_set) stop_here();
    clause = std::move(value);
  };
  if (take("order by"))
    set(query.order, !query.order.empty() || query.limit || query.offset, list(&Parser::order));
  while (true) {
    if (take("limit")) {
      set(query.limit, query.limit != nullptr, take("all") ? make({}) : expression());
    } else if (take("offset")) {
      set(query.offset, query.offset != nullptr, expression());
      take_any({"rows", "row"});
    } else if (!take_any({"fetch first", "fetch next"}).empty()) {
      const bool is_one = is_next("row") || is_next("rows");
      set(query.limit, query.limit != nullptr,
          is_one ? make({Expression::Number, "1"}) : suffixed());
      take_any({"rows", "row"});
      is_next("with") ? refuse("WITH TIES") : expect("only");
    } else {
      if (is_next("for")) refuse("locking rows");
      return;
    }
  }
}

Item Parser::item() {
  Item item{expression()};
  if (take("as") || is_name()) item.alias = label();
  return item;
}

Node Parser::group() {
  const Deeper deeper(*this);
  if (take("( )")) return make({Expression::Row});
  const std::string kind = take_any({"rollup (", "cube (", "grouping sets ("});
  if (kind.empty()) return expression();
  Nodes parts = list(&Parser::group);
  expect(")");
  return make({Expression::Grouping, kind.substr(0, kind.size() - 2), std::move(parts)});
}

Source Parser::source() {
  const Deeper deeper(*this);
  Source chain{.kind = Source::Join, .sides = {single_source()}};
  while (true) {
    const bool is_natural = take("natural");
    std::string kind = take_any({"cross", "inner", "left", "right", "full"});
    take("outer");
    if (!is_natural && kind.empty() && !is_next("join")) break;
    expect("join");
    // In a JOIN b JOIN c ON … ON …, the last two are one side.
    const bool has_condition = !is_natural && kind != "CROSS";
    Source side{.kind = Source::Join, .sides = {has_condition ? source() : single_source()}};
    side.join = kind.empty() ? "INNER" : std::move(kind);
    side.is_natural = is_natural;
    if (has_condition && take("using")) {
      side.shared = names_in_brackets();
    } else if (has_condition) {
      expect("on");
      side.condition = expression();
    }
    chain.sides.push_back(std::move(side));
  }
  return chain.sides.size() == 1 ? std::move(chain.sides[0]) : std::move(chain);
}

Source Parser::single_source() {
  Source source{.is_lateral = take("lateral")};
  take("only");
  if (starts_query()) {
    source.kind = Source::Subquery;
    source.query = subquery();
  } else if (take("(")) {
    source = {.kind = Source::Join, .sides = {this->source()}};
    expect(")");
  } else if (is_next("current_schema") || is_next("current_user")) {
    source = {.kind = Source::Function, .call = special_call()};
  } else {
    if (!is_name()) stop_here();
    source.names = dotted_name();
    if (take("(")) {
      source = {.kind = Source::Function, .call = call(source.names.back())};
      source.has_ordinality = take("with ordinality");
    }
    while (is_next("for") &&
           (is_next("valid_time", 1) || is_next("system_time", 1) || is_next("mark", 1)))
      source.times.push_back(temporal_clause());
  }
  alias(source);
  if (is_next("tablesample")) refuse("TABLESAMPLE");
  return source;
}

TemporalClause Parser::temporal_clause() {
  TemporalClause clause{take_any({"for valid_time", "for system_time", "for mark"})};
  if (clause.start == "FOR MARK") return clause.first = above(kRange), clause;
  const std::string form = take_any({"all", "as of", "from", "between"});
  if (form.empty()) stop_here();
  clause.start += " " + form;
  if (form != "ALL") clause.first = above(kRange);
  if (form == "ALL" || form == "AS OF") return clause;
  clause.middle = form == "FROM" ? "to" : "and";
  expect(clause.middle);
  clause.second = above(kRange);
  return clause;
}

void Parser::alias(Source& source) {
  if (!take("as") && !is_name()) return;
  source.alias = name();
  if (is_next("(")) source.column_aliases = names_in_brackets();
}

}  // namespace varve::pg
