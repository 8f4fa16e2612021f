// The state of one translation. At its first fault it goes on with NULLs in place of what it could
// not make, so only translate() has to check.
#pragma once

#include <map>

#include "pg/translate.h"

namespace varve::pg {

// An expression, as DuckDB's SQL with PostgreSQL's type.
struct Value {
  std::string sql = "NULL";
  Type type;

  // A numeric that no decimal of a fixed scale holds exactly has SQL for its text here.
  std::string digits;

  // A function that returns a set has SQL for the list of its values here.
  std::string list;

  // A literal or a parameter is a constant, whose type may be yet to be chosen.
  bool is_constant = false;
  std::optional<std::string> text;  // It is empty for NULL.
  size_t parameter = 0;
  bool is_bound = false;  // Its text goes to DuckDB beside the SQL.
};
using Values = std::vector<Value>;

struct NamedValue {
  std::string name;
  Value value;
};
using NamedValues = std::vector<NamedValue>;

// A query's SQL. Of its columns' values only the types count, whether they are constants, and
// whether they have digits, in which case the SQL gives those.
struct Relation {
  std::string sql;
  NamedValues columns;
};

// One source of a query, as names find it.
struct Range {
  std::string name;
  NamedValues columns;
  bool is_scalar = false;    // Its name alone stands for its one column.
  bool is_optional = false;  // An outer join may have no row of it.
  Names key;                 // It is set only if these are a table's rows at one time.
};

struct Sources {
  std::string sql;
  std::vector<Range> ranges;
  NamedValues columns;  // These are what a star or a bare name finds.

  void add(Sources other, std::string_view separator);
};

struct Scope {
  struct Definition {
    std::string name;
    Relation relation;  // Its SQL is its name.
    mutable bool is_used = false;
  };

  const Scope* outer = nullptr;
  std::vector<Definition> definitions;
  const Sources* sources = nullptr;
  const Query* query = nullptr;  // It has the named windows.
  Names groups;                  // This is the SQL of what the query groups by.
};

// What a query is for. Only an operand must give each numeric as a decimal.
enum class Use : uint8_t { Operand, Source, Result };

struct Signature;

class Translator {
 public:
  Translator(const Context& context, std::span<Oid> inferred)
      : context_(context), inferred_(inferred) {}

  Result<Translation> statement(const Statement& statement);

 private:
  // While it lives, names are sought first in its scope.
  struct Inner : Scope {
    explicit Inner(Translator& translator) : Scope{translator.scope_}, translator_(translator) {
      translator.scope_ = this;
    }
    Inner(const Inner&) = delete;
    ~Inner() { translator_.scope_ = outer; }

    Translator& translator_;
  };

  // These are defined in statements.cc.
  Value stop(Error error);
  Value stop(std::string_view state, std::string message);
  Value refuse(std::string_view what);
  template <class T>
  T unless_failed(Result<T> result) {
    if (!result) stop(result.error());
    return std::move(result).value_or(T());
  }
  Translation reading(const Query& query);
  std::string insertion(const Statement& statement, const Table& table);
  std::string change(const Statement& statement, const Table& table);
  Type type_of_column(const Table& table, const std::string& name);

  // These are defined in queries.cc. With `wanted`, the columns are cast to those types.
  Relation query(const Query& query, std::span<const Type> wanted = {}, Use use = Use::Operand);
  std::string with(const With& with, Scope& scope);
  Relation recursion(const NamedQuery& named, Scope& scope);
  Relation select(const Query& query, Use use);
  Names fixed_by_keys(std::string_view sql, const Scope& scope);
  NamedValues items(const Query& query);
  std::string group(const Node& node, const Query& query, Scope& scope);
  Relation rows(const Query& query, std::span<const Type> wanted);
  Relation combination(const Query& query);
  std::string order_of_columns(const Query& query, const NamedValues& columns);
  std::string limits(const Query& query);
  std::string conformed(const Relation& relation, std::span<const Type> types);
  std::string new_alias();

  // These are defined in sources.cc.
  void add_sources(std::span<const Source> sources, Sources& all);
  Sources source(const Source& source, const Sources& before);
  Sources table(const Source& source);
  Sources stored_table(const Source& source, const Table& table, const std::string& clauses);
  std::string temporal_clauses(const Source& source, bool as_nulls);
  Sources function_source(const Source& source);
  Sources joined(Sources left, const Source& side, const Sources& before);
  Sources named(Sources sources, const Source& source, const std::string& name);
  Sources subquery_source(const Relation& relation);
  const Range* range(const Names& names);
  Value column(const Names& names);

  // These are defined in expressions.cc.
  Value value(const Node& node);
  Value value_by_kind(const Expression& node);
  Values values(const Nodes& nodes);
  std::string condition(const Node& node);
  Value number(const std::string& text);
  Value parameter(const std::string& text);
  Value test(const Expression& node);
  Value membership(const Expression& node);
  Value quantified(const Expression& node);
  Value quantified_query(const Expression& node);
  Value conditional(const Expression& node);
  Value choice(Values options, const std::function<std::string(const Names&)>& spell);
  Value subquery(const Expression& node);
  Value array_of(Values items, std::optional<Type> element = {});
  Value subscript(const Expression& node);
  Value field(const Value& record, const std::string& name);

  // These are defined in casts.cc.
  Value constant(const Value& given, Type type);
  Value literal_of(std::string text, Oid type);
  Value array_constant(const Value& given, const Type& type);
  Value explicit_cast(const Expression& node);
  Value cast(const Value& value, const Type& type);
  Value cast_from_text(const Value& value, const Type& type);
  Value cast_to_numeric(const Value& value, const Type& type);
  Value coerce(const Value& value, const Type& type);
  Value conform(const Value& value, const Type& type);
  Type common_type(std::span<const Value> values);
  std::string text_of(const Value& value);
  std::string json_of(const Value& value);

  // These are defined in operators.cc.
  Value operation(const Expression& node);
  Value apply(const std::string& sign, Values operands);
  Value comparison(const std::string& sign, const Value& left, const Value& right);
  Value row_comparison(const std::string& sign, const Nodes& left, const Nodes& right);
  Value arithmetic(const std::string& sign, const Value& left, const Value& right);
  void check_has_order(const Value& value);

  // These are defined in calls.cc.
  Value call(const Expression& node);
  Value resolve(const std::string& name, Values arguments, const CallClauses* clauses = nullptr);
  std::string filled(const Signature& signature, const Values& arguments,
                     const CallClauses* clauses);
  std::string order_sql(std::span<const Order> order);
  std::string window_sql(const Window& window);

  // These are defined in special_calls.cc. They return nothing for a call that is not theirs.
  std::optional<Value> variadic_call(const std::string& name, Values& arguments);
  std::optional<Value> json_call(const std::string& name, const Values& arguments);
  std::optional<Value> typed_call(const std::string& name, const Values& arguments);
  Value time_part(const std::string& name, const Values& arguments);
  Value ordered_set_call(const Expression& node, const Values& arguments);
  Value interval_of(const Expression& node, const Values& arguments);

  // These are defined in catalog_calls.cc.
  std::optional<Value> session_call(const std::string& name, const Values& arguments);
  std::optional<Value> catalog_call(const std::string& name, const Values& arguments);
  std::optional<std::string> text_argument(const Values& arguments, size_t i);
  const std::vector<Object>& objects();
  std::optional<Oid> oid_named(Oid kind, std::string_view text);
  Value object_named(const Value& text, Oid kind);
  std::string look_up(const Value& oid, const std::function<std::string(const Object&)>& sql_of);
  std::string name_of(const Object& object) const;

  const Context& context_;
  std::span<Oid> inferred_;
  Status status_;
  const Scope* scope_ = nullptr;
  size_t aliases_ = 0;
  size_t spent_ = 0;  // It counts the bytes of SQL made so far, as a measure of the work.
  bool binds_literals_ = false;
  bool may_set_ = false;  // The statement has one row, so set_config() acts once.
  std::map<std::pair<std::optional<std::string>, std::string>, size_t> bound_;
  std::optional<std::vector<Object>> objects_;
};

// These are defined in casts.cc.
bool casts_implicitly(const Type& from, Oid to);
Value typed(const std::string& sql, const Type& type);  // It casts `sql` to the type.
Value from_digits(std::string digits);
std::string digits_of(const Value& numeric);
Value each_of(const Value& array, const std::function<Value(const Value&)>& change);

// These are defined in expressions.cc.
Value record_of(const NamedValues& members);
Value row_of(const Range& range);
Values members_of(const Value& record);
Names sql_of(std::span<const Value> values);

// These are defined in queries.cc.
std::string direction_sql(const Order& order);
Names names_in_sql(const NamedValues& columns);  // DuckDB has these for a relation's columns.

}  // namespace varve::pg
