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
  ColumnName column;  // A view's.
  Input input;

  // Whether a walk that has come to `name` goes on along this edge, and where to.
  [[nodiscard]] bool leaves(const ColumnName& name, Direction direction) const;
  [[nodiscard]] const ColumnName& end(Direction direction) const {
    return direction == Direction::Upstream ? input.source : column;
  }
};

struct Graph {
  std::vector<Edge> edges;

  // For each table that an edge starts at, the lake files that it is loaded from, oldest first.
  std::map<std::string, std::vector<std::string>> files;

  // What can be reached from these columns.
  [[nodiscard]] Graph around(std::vector<ColumnName> columns, Direction direction) const;

  [[nodiscard]] std::string to_json() const;

  // A flowchart, in which users' names and SQL are only ever text.
  [[nodiscard]] std::string to_mermaid() const;
};

// All of `varve.lineage` that is one step long, and so only for a user who may read that.
Result<Graph> read_graph(const Session& session, const Options& options);

}  // namespace varve::query::lineage
