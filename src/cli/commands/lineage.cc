#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/querying.h"
#include "cli/terminal.h"
#include "duck/sql.h"
#include "history/upkeep/failover.h"
#include "query/lineage/graph.h"

namespace varve::cli {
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
Result<std::string> present_name(const history::Workspace& workspace, const std::string& table,
                                 const std::string& column) {
  const auto settings = workspace.config.table(table);
  if (!settings) return column;
  const auto stored = TRY(history::open_for_reading(workspace, **settings, [](const Error&) {}));
  const history::ColumnLives lives(stored.shapes(), **settings);
  const history::ColumnLife* life = lives.find(column);
  return life != nullptr ? life->last.name : column;
}

// `text` is source/table, or that with .column. With no column, all of them.
Result<std::vector<ColumnName>> columns_named(const query::Session& session,
                                              const std::string& text) {
  const auto workspace = session.workspace();
  std::vector<std::string> names;
  for (const auto& table : workspace->config.tables) names.push_back(table.name.text());
  for (const auto& view : workspace->config.views) names.push_back(view.name.text());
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

// Every view's columns. A view that does not run would be missing from the answer, so it is named.
std::vector<ColumnName> view_columns(const query::Session& session) {
  const auto workspace = session.workspace();
  std::vector<ColumnName> all;
  for (const config::View& view : workspace->config.views) {
    const auto columns = columns_named(session, view.name.text());
    columns ? all.append_range(*columns) : warn(columns.error());
  }
  return all;
}

class Tree {
 public:
  Tree(const Graph& graph, Direction direction) : graph_(graph), direction_(direction) {}

  void print_from(const ColumnName& name, const std::string& indent = "") {
    std::vector<const Edge*> edges;
    for (const Edge& edge : graph_.edges) {
      if (edge.leaves(name, direction_)) edges.push_back(&edge);
    }
    if (!edges.empty() && !shown_.insert(name).second && !indent.empty()) {
      print(indent + "└─ as above");
      return;
    }
    for (const Edge* edge : edges) {
      const bool is_last = edge == edges.back();
      print(indent + (is_last ? "└─ " : "├─ ") + printable(line_of(*edge)));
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

  const Graph& graph_;
  Direction direction_;
  std::set<ColumnName> shown_;
};

void print_text(const Graph& graph, std::span<const ColumnName> columns, Direction direction) {
  Tree tree(graph, direction);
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

Result<Outcome> lineage(const Arguments& arguments) {
  const auto session = TRY(open_session(arguments));
  const bool is_named = arguments.has("COLUMN"), is_downstream = arguments.has("--downstream");
  if (is_downstream && !is_named) {
    return fail(usage_error("usage", "--downstream needs somewhere to start",
                            "name a table, or a column as source/table.column"));
  }
  const auto columns =
      is_named ? TRY(columns_named(*session, arguments.value("COLUMN"))) : view_columns(*session);
  if (is_downstream) view_columns(*session);
  if (session->workspace()->config.views.empty()) notice("varve.toml has no [views]");

  const Direction direction = is_downstream ? Direction::Downstream : Direction::Upstream;
  const Graph graph = TRY(query::lineage::read_graph(*session, {})).around(columns, direction);
  const std::string format = arguments.value("--format");
  if (arguments.has("--json") || format == "json") {
    print(graph.to_json());
  } else if (arguments.has("--mermaid") || format == "mermaid") {
    print(graph.to_mermaid());
  } else {
    print_text(graph, columns, direction);
  }
  return Outcome::Done;
}

}  // namespace

Command lineage_command() {
  return {
      "lineage",
      "Follow a view's column back to source columns and files, or a source column forward",
      {{"COLUMN", Option::One, "SOURCE/TABLE[.COLUMN]", "Where to start; every view by default"},
       {"--downstream", Option::Nothing, "", "Show what is made from it"},
       {"--format", Option::One, "FORMAT", "How to print it", false, {"text", "mermaid", "json"}},
       {"--mermaid", Option::Nothing, "", "The same as --format mermaid"},
       json_option()},
      {"varve lineage reports/exposure.total", "varve lineage acme/bonds.price --downstream",
       "varve lineage --format mermaid  # every view, as a flowchart"},
      lineage};
}

}  // namespace varve::cli
