// Turning temporal clauses into SQL that DuckDB reads. This code only works on the tree, and asks
// its caller what each reference stands for.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "query/clause.h"

namespace varve::query {

// A relation that has applied a reference's clauses, but for those that give each row its own time.
// For such an axis it holds all of time, and has more columns with the period, whose open end
// is infinity. The rewritten query keeps those from showing.
struct Binding {
  struct Bounds {
    std::string from;  // These two are quoted column names, unique in the query.
    std::string to;
    std::string cell;  // If it is not empty, this column has the period's cell (time_cells.h).
  };

  std::string relation;  // It is SQL.
  std::optional<Bounds> valid;
  std::optional<Bounds> system;
  bool runs_in_utc = true;  // It is false if the query runs in another time zone.
};

using Binder = std::function<Result<Binding>(const Reference&)>;

// Returns SQL for a clause's time as an instant. A lake's days are those of UTC, so a time that
// names no zone is in UTC, whatever zone the query runs in.
duck::TokenTree instant_sql(const duck::TokenTree& time, bool runs_in_utc);

// A tree that has no temporal clause comes back as it is.
Result<duck::TokenTree> rewrite_temporal(duck::TokenTree tokens, const Binder& bind);

}  // namespace varve::query
