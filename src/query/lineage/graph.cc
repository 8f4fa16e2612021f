#include "query/lineage/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "explain/calendar.h"
#include "query/lineage/survey.h"
#include "replica/failover.h"

namespace varve::query::lineage {
namespace {

// Mermaid has a numeric escape for any character, and gives meaning to most punctuation.
std::string label(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view("\"#&<>`|\\%$:;{}[]*~").contains(c);
    escaped += is_markup ? fmt::format("#{};", int{c}) : std::string(1, c);
  }
  return escaped + '"';
}

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

bool Edge::leaves(const ColumnName& name, Direction direction) const {
  if (direction == Direction::Upstream) return column == name;
  return input.source == name || (input.means_any_column() && input.source.table == name.table);
}

Graph Graph::around(std::vector<ColumnName> columns, Direction direction) const {
  Graph part;
  std::vector<bool> taken(edges.size());
  for (size_t next = 0; next < columns.size(); ++next) {
    const ColumnName name = columns[next];
    if (const auto loaded = files.find(name.table); loaded != files.end())
      part.files.insert(*loaded);
    for (size_t i = 0; i < edges.size(); ++i) {
      if (taken[i] || !edges[i].leaves(name, direction)) continue;
      taken[i] = true;
      part.edges.push_back(edges[i]);
      const ColumnName& end = edges[i].end(direction);
      if (!std::ranges::contains(columns, end)) columns.push_back(end);
    }
  }
  return part;
}

std::string Graph::to_json() const {
  Json list = Json::array();
  for (const auto& [column, input] : edges) {
    list.push_back({{"table", column.table},
                    {"column", column.column},
                    {"source_table", unless_empty(input.source.table)},
                    {"source_column", unless_empty(input.source.column)},
                    {"kind", kind_name(input.kind)},
                    {"steps", input.steps}});
  }
  return json_text({{"edges", std::move(list)}, {"files", files}});
}

std::string Graph::to_mermaid() const {
  std::map<ColumnName, size_t> nodes;
  const auto node = [&](const ColumnName& name) {
    return nodes.emplace(name, nodes.size()).first->second;
  };
  std::vector<std::string> arrows;
  for (const auto& [column, input] : edges) {
    const size_t to = node(column);
    if (input.kind == Kind::Constant) continue;
    std::string text(kind_name(input.kind));
    if (carries_values(input.kind) && input.kind != Kind::Unknown) text = input.transformation();
    arrows.push_back(
        fmt::format("  c{} {}{} c{}",
                    node(input.source.table.empty() ? ColumnName{"unknown", "?"} : input.source),
                    carries_values(input.kind) ? "-->" : "-.->",
                    text.empty() ? "" : "|" + label(text) + "|", to));
  }

  std::vector<std::string> lines = {"flowchart LR"};
  for (auto at = nodes.begin(); at != nodes.end();) {
    const std::string& table = at->first.table;
    const size_t id = at->second;
    lines.push_back(fmt::format("  subgraph t{}[{}]", id, label(table)));
    for (; at != nodes.end() && at->first.table == table; ++at) {
      lines.push_back(fmt::format("    c{}[{}]", at->second, label(at->first.column)));
    }
    lines.emplace_back("  end");
    const auto loaded = files.find(table);
    if (loaded == files.end()) continue;
    const std::string text =
        counted(loaded->second.size(), "file") + ", up to " + loaded->second.back();
    lines.push_back(fmt::format("  f{0}[({1})] --> t{0}", id, label(text)));
  }
  lines.append_range(arrows);
  return join(lines, "\n");
}

Result<Graph> read_graph(const Session& session, const Options& options, std::string_view also) {
  Graph graph;
  TRY(session.consult(options, [&](Scope& scope) -> Status {
    for (const auto& [column, inputs] : TRY(survey(scope, also))) {
      for (const Input& input : inputs) graph.edges.push_back({column, input});
    }
    return {};
  }));
  const auto workspace = session.workspace();
  for (const config::Table& settings : workspace->config.tables) {
    const std::string name = settings.name.text();
    if (std::ranges::none_of(graph.edges,
                             [&](auto& edge) { return edge.input.source.table == name; }))
      continue;
    const auto table = TRY(replica::open_for_reading(*workspace, settings, [](const Error&) {}));
    auto files = TRY(explain::loaded_files(table, options.times.system.value_or(kForever)));
    if (!files.empty()) graph.files[name] = std::move(files);
  }
  return graph;
}

}  // namespace varve::query::lineage
