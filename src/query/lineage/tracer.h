// Follows a query's columns through DuckDB's parse tree to the tables and views that it names.
// What it has no rule for is Kind::Unknown, never a guess.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "duck/database.h"
#include "query/clause.h"
#include "query/lineage/traced.h"

namespace varve::query::lineage {

class Tracer {
 public:
  struct Known {
    std::string table;  // It is spelled as in ColumnName.
    std::vector<std::string> columns;
    // It holds the columns that have since got another name.
    std::map<std::string, std::string> renamed;
  };

  // Looks up a name in SQL, given its clause of system time. It returns nothing if there is no such
  // table or view.
  using Lookup = std::function<std::optional<Known>(const std::string& schema,
                                                    const std::string& name, const Clause& system)>;

  static Result<Tracer> open(Lookup lookup);

  // `sql` must be a query that binds, and `columns` must be the columns of its result. The answer
  // has exactly those columns.
  Traced trace(const std::string& sql, std::span<const std::string> columns);

 private:
  using Node = nlohmann::ordered_json;

  Tracer(duck::Connection connection, Lookup lookup)
      : connection_(std::move(connection)), lookup_(std::move(lookup)) {}

  // These return null, or an empty list, for a member that is not there.
  static const Node& member(const Node& node, std::string_view name);
  static std::vector<std::string> names_in(const Node& node, std::string_view name);

  // These convert to and from SQL, and are defined in tracer.cc.
  [[nodiscard]] Result<Node> parse(const std::string& sql) const;
  [[nodiscard]] std::string spelled(const Node& expression) const;
  [[nodiscard]] bool matches(const std::string& name, const std::string& pattern) const;

  // These are defined in queries.cc.
  Traced query(const Node& node, const Frame& outer);
  Traced recursive(const Node& node, const Frame& outer);
  Traced select(const Node& node, const Frame& outer);
  void select_item(const Node& item, const Frame& frame, Traced& result);
  void select_star(const Node& star, const Frame& frame, Traced& result);
  void apply_modifiers(const Node& node, const Frame& frame, Traced& result);
  void by_output(const Node& term, const Frame& frame, Kind kind, std::string_view clause,
                 Traced& result);

  // These are defined in sources.cc.
  Traced source(const Node& node, const Frame& frame);
  Traced table(const Node& node, const Frame& frame);
  Traced join(const Node& node, const Frame& frame);
  Traced values(const Node& node, const Frame& frame);
  Traced table_function(const Node& node, const Frame& frame);
  void apply_clause(const Clause& clause, const std::string& axis, const std::string& table,
                    const Frame& frame, Traced& result);

  // These are defined in expressions.cc.
  Inputs value(const Node& expression, const Frame& frame);
  void condition(const Node& expression, const Frame& frame, Kind kind, std::string_view clause,
                 Inputs& rows);
  void gather(const Node& node, const Frame& frame, Kind kind, Inputs& inputs);
  void gather_call(const Node& call, const Frame& frame, Kind kind, Inputs& inputs);
  void gather_subquery(const Node& node, const Frame& frame, Kind kind, Inputs& inputs);
  [[nodiscard]] bool is_aggregate(const Node& node) const;

  // Tells whether any part of an expression, outside its subqueries, passes the test.
  static bool contains(const Node& node, const std::function<bool(const Node&)>& test);

  duck::Connection connection_;
  Lookup lookup_;
  std::set<std::string> aggregates_;

  // The parser knows no temporal clause, so a table that has one is given a catalog of this name
  // and its position in `references_`.
  static constexpr std::string_view kMark = "varve:";
  std::vector<Reference> references_;
};

}  // namespace varve::query::lineage
