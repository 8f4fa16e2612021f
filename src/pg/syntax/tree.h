// A statement of PostgreSQL's, as it was written. Names that had no quotes are in lower case.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace varve::pg {

struct Expression;
struct Query;
using Node = std::shared_ptr<const Expression>;  // One that is optional is null if it is left out.
using Nodes = std::vector<Node>;
using Names = std::vector<std::string>;

struct TypeName {
  std::string name;
  std::vector<int64_t> modifiers;
  bool is_array = false;
  std::string unit;  // It is an interval's, as in INTERVAL '3' DAY.
};

struct Order {
  Node key;
  bool descends = false;
  bool nulls_first = false;
};

struct Window {
  struct Bound {
    Node offset;
    std::string words;  // They follow the offset, if there is one.
  };

  std::string base;  // It names the window that this one builds on.
  Nodes partition;
  std::vector<Order> order;
  std::string unit;  // It is ROWS, RANGE or GROUPS, and is empty if there is no frame.
  Bound start, end;
  std::string exclusion;
};

struct CallClauses {
  bool is_distinct = false;
  bool is_within_group = false;
  Names argument_names;  // It has one for each argument, which is empty unless it is named.
  std::vector<Order> order;
  Node filter;
  std::optional<Window> window;
};

// Syntax that stands for other syntax, such as BETWEEN or AT TIME ZONE, has no kind of its own.
struct Expression {
  enum Kind : uint8_t {
    Null,
    Truth,  // These four have their `text`.
    Number,
    String,
    Parameter,
    Column,  // `names` are its parts.
    Star,    // `names` are its table's.
    Cast,
    Call,      // `text` is the function.
    Operator,  // `text` is the operator, which has one part or two.
    Logic,     // `text` is AND, OR or NOT.
    Test,      // `text` is what follows IS: NULL, NOT TRUE and so on.
    Distinct,  // IS DISTINCT FROM.
    In,        // The first part is sought among the others.
    Any,       // These two compare their first part, by the operator in `text`, with their second
    All,       // or with their `query`.
    Case,      // Its parts are conditions and values in turn, and then the value of ELSE.
    Subquery,
    Exists,
    Array,  // It has its items, or a `query`.
    Row,
    Subscript,
    Slice,     // Its two bounds are optional.
    Field,     // `text` names a member of a record.
    Grouping,  // `text` is ROLLUP, CUBE or GROUPING SETS.
  };

  Kind kind = Null;
  std::string text;
  Nodes parts;
  Names names;
  std::shared_ptr<const TypeName> type;
  std::shared_ptr<const Query> query;
  std::shared_ptr<const CallClauses> clauses;
  int height = 1;
};

struct TemporalClause {
  std::string start;  // It has the words before the first time, from FOR on.
  Node first;
  std::string middle;
  Node second;
};

struct Source {
  enum Kind : uint8_t { Table, Subquery, Function, Join };

  Kind kind = Table;
  Names names;
  std::vector<TemporalClause> times;
  std::shared_ptr<const Query> query;
  Node call;
  bool is_lateral = false;
  bool has_ordinality = false;

  // A chain of joins is one source: its first side, and then each of the others with its own join.
  std::vector<Source> sides;
  std::string join;  // It is INNER, LEFT, RIGHT, FULL or CROSS.
  bool is_natural = false;
  Node condition;
  Names shared;  // These are the columns of USING.

  std::string alias;
  Names column_aliases;
};

struct Item {
  Node value;
  std::string alias;
};

struct NamedQuery {
  std::string name;
  Names columns;
  std::shared_ptr<const Query> query;
};

struct With {
  bool is_recursive = false;
  std::vector<NamedQuery> queries;
};

struct Query {
  enum Kind : uint8_t { Select, Values, Combination };

  Kind kind = Select;
  With with;

  bool is_distinct = false;
  Nodes distinct_on;
  std::vector<Item> items;
  std::vector<Source> from;
  Node where;
  Nodes groups;
  Node having;
  std::vector<std::pair<std::string, Window>> windows;

  std::vector<Nodes> rows;

  std::string operation;  // It is UNION, EXCEPT ALL or the like, and joins all of the branches.
  std::vector<std::shared_ptr<const Query>> branches;

  std::vector<Order> order;
  Node limit;
  Node offset;
};

struct Statement {
  enum Kind : uint8_t { Read, Insert, Update, Delete };

  Kind kind = Read;
  // An INSERT has its rows here. An UPDATE has its values as items whose aliases are the columns,
  // and like a DELETE it may have other sources and a condition.
  Query query;
  With with;
  Source target;
  Names columns;
};

}  // namespace varve::pg
