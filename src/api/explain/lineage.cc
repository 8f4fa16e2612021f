// The account of where columns come from and go to.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/print.h"
#include "api/state.h"
#include "base/text.h"
#include "duck/sql.h"
#include "query/derived/derived.h"
#include "query/lineage/graph.h"
#include "replica/failover.h"
#include "varve/explain.h"

namespace varve {
namespace {

using query::lineage::ColumnName;
using query::lineage::Direction;
using query::lineage::Edge;
using query::lineage::Graph;
using query::lineage::kAllRows;

constexpr size_t kMaxFiles = 6;

Result<query::Description> describe(const query::Session& session, const config::TableName& name,
                                    std::string_view suffix = "") {
  return session.describe(fmt::format("FROM {}.{}", duck::identifier(name.sql_schema()),
                                      duck::identifier(name.sql_table().append(suffix))),
                          {});
}

// A table's column may be asked for by a name that it once had.
Result<std::string> present_name(const table::Workspace& workspace, const std::string& table,
                                 const std::string& column) {
  const auto settings = workspace.config.table(table);
  if (!settings) return column;
  const auto stored = TRY(replica::open_for_reading(workspace, **settings, [](const Error&) {}));
  const table::ColumnLives lives(stored.schemas(), **settings);
  const table::ColumnLife* life = lives.find(column);
  return life != nullptr ? life->last.name : column;
}

// `text` is source/table or source/table.column. If it names no column, all of them are returned.
Result<std::vector<ColumnName>> columns_named(const query::Session& session,
                                              const std::string& text) {
  const auto workspace = session.workspace();
  std::vector<std::string> names;
  for (const auto& table : workspace->config.tables) names.push_back(table.name.text());
  for (const auto& view : workspace->config.views) names.push_back(view.name.text());
  for (const auto& part : query::vault_relations(workspace->config))
    names.push_back(part.schema + "/" + ascii_lower(part.name));
  const size_t dot = text.find('.');
  const std::string table = text.substr(0, dot);
  const auto name = config::TableName::parse(table);
  if (!name || !std::ranges::contains(names, table)) {
    return fail(usage_error("unknown-table", "varve.toml has no table or view " + in_quotes(table),
                            suggest(table, names, "name a column as source/table.column")));
  }

  const bool is_table = workspace->config.table(table).has_value();
  const auto described =
      TRY(describe(session, *name, is_table && dot != text.npos ? "__audit" : ""));
  const std::string wanted =
      dot == text.npos ? "" : TRY(present_name(*workspace, table, text.substr(dot + 1)));
  std::vector<ColumnName> columns;
  names.clear();
  for (const duck::Field& field : described.fields) {
    names.push_back(field.name);
    if (dot == text.npos || fold_name(field.name) == fold_name(wanted)) {
      columns.push_back({table, field.name});
    }
  }
  if (dot == text.npos && is_table) columns.push_back({table, std::string(kAllRows)});
  if (!columns.empty()) return columns;
  return fail(usage_error("unknown-column",
                          table + " has no column " + in_quotes(text.substr(dot + 1)),
                          suggest(text.substr(dot + 1), names, "it has " + join(names))));
}

// Returns every view's columns. A view that does not run would be missing from the answer, so it
// gets a warning.
std::vector<ColumnName> view_columns(const api::State& project, const query::Session& session) {
  const auto workspace = session.workspace();
  std::vector<ColumnName> all;
  for (const config::View& view : workspace->config.views) {
    const auto columns = columns_named(session, view.name.text());
    columns ? all.append_range(*columns) : project.warn(columns.error());
  }
  return all;
}

class Tree {
 public:
  Tree(const api::Printer& print, const Graph& graph, Direction direction)
      : print_(print), graph_(graph), direction_(direction) {}

  void print_from(const ColumnName& name, const std::string& indent = "") {
    std::vector<const Edge*> edges;
    for (const Edge& edge : graph_.edges) {
      if (edge.leaves(name, direction_)) edges.push_back(&edge);
    }
    if (!edges.empty() && !shown_.insert(name).second && !indent.empty()) {
      print_(indent + "└─ as above");
      return;
    }
    for (const Edge* edge : edges) {
      const bool is_last = edge == edges.back();
      print_(indent + (is_last ? "└─ " : "├─ ") + printable(line_of(*edge)));
      if (!edge->end(direction_).table.empty())
        print_from(edge->end(direction_), indent + (is_last ? "   " : "│  "));
    }
  }

 private:
  [[nodiscard]] std::string line_of(const Edge& edge) const {
    const ColumnName& end = edge.end(direction_);
    std::string how(kind_name(edge.input.kind));
    if (!edge.input.steps.empty()) how += ": " + edge.input.transformation();
    return end.table.empty() ? how : fmt::format("{}  ({})", end.text(), how);
  }

  const api::Printer& print_;
  const Graph& graph_;
  Direction direction_;
  std::set<ColumnName> shown_;
};

void print_text(const api::Printer& print, const Graph& graph, std::span<const ColumnName> columns,
                Direction direction) {
  Tree tree(print, graph, direction);
  for (const ColumnName& column : columns) {
    print((&column == columns.data() ? "" : "\n") + printable(column.text()));
    tree.print_from(column);
  }
  for (const auto& [table, files] : graph.files) {
    print(fmt::format("\n{} is loaded from {}", table, counted(files.size(), "file")));
    for (size_t i = 0; i < files.size(); ++i) {
      if (i < kMaxFiles / 2 || i + kMaxFiles / 2 >= files.size()) {
        print("  " + printable(files[i]));
      } else if (i == kMaxFiles / 2) {
        print("  ... (--json lists them all)");
      }
    }
  }
}

Status print_lineage(const api::State& project, const LineageRequest& request, Printout out) {
  const query::Session& session = *TRY(project.session());
  const bool is_named = !request.column.empty();
  if (request.downstream && !is_named) {
    return fail(usage_error("usage", "--downstream needs somewhere to start",
                            "name a table, or a column as source/table.column"));
  }
  const auto columns =
      is_named ? TRY(columns_named(session, request.column)) : view_columns(project, session);
  if (request.downstream) view_columns(project, session);
  if (project.workspace.config.views.empty() && !request.column.starts_with("vault/"))
    project.notify("varve.toml has no [views]");

  const Direction direction = request.downstream ? Direction::Downstream : Direction::Upstream;
  const Graph graph =
      TRY(query::lineage::read_graph(session, {}, is_named ? columns.front().table : ""))
          .around(columns, direction);
  const api::Printer print(out.file);
  if (out.json) {
    print(graph.to_json());
  } else if (request.mermaid) {
    print(graph.to_mermaid());
  } else {
    print_text(print, graph, columns, direction);
  }
  return print.finish();
}

}  // namespace

Status explain_lineage(const Project& project, const LineageRequest& request, Printout out) {
  return project.state().call({}, [&] { return print_lineage(project.state(), request, out); });
}

}  // namespace varve
