// The columns of views, each with the columns that it is made from.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "query/lineage/input.h"
#include "query/session.h"

namespace varve::query::lineage {

enum class Direction : uint8_t { Upstream, Downstream };

struct Edge {
  ColumnName column;  // It is a column of a view.
  Input input;

  // These tell whether a walk that has come to `name` goes on along this edge, and where that
  // leads.
  [[nodiscard]] bool leaves(const ColumnName& name, Direction direction) const;
  [[nodiscard]] const ColumnName& end(Direction direction) const {
    return direction == Direction::Upstream ? input.source : column;
  }
};

struct Graph {
  std::vector<Edge> edges;

  // For each table that an edge starts at, it lists the lake files that the table is loaded from,
  // oldest first.
  std::map<std::string, std::vector<std::string>> files;

  // Returns the part of the graph that can be reached from these columns.
  [[nodiscard]] Graph around(std::vector<ColumnName> columns, Direction direction) const;

  [[nodiscard]] std::string to_json() const;

  // Returns a flowchart, in which users' names and SQL are only ever text.
  [[nodiscard]] std::string to_mermaid() const;
};

// Returns the steps that survey() finds.
Result<Graph> read_graph(const Session& session, const Options& options, std::string_view also);

}  // namespace varve::query::lineage
