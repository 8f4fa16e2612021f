#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/token_tree.h"
#include "query/derived/derived.h"

namespace varve::query {
namespace {

using config::View;

bool names(const View& view, const View& other) {
  const duck::TokenTree tokens(view.sql);
  const auto is_name = [&](size_t i, const std::string& name) {
    return tokens[i].is_name() && ascii_lower(tokens[i].unquoted()) == ascii_lower(name);
  };
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].is(".") && is_name(i - 1, other.name.sql_schema()) &&
        is_name(i + 1, other.name.sql_table())) {
      return true;
    }
  }
  return false;
}

// Tells whether the last view of `path` leads back to the first. If so, `path` is left holding the
// cycle.
bool comes_back(std::span<const View> views, std::vector<const View*>& path,
                std::vector<const View*>& seen) {
  for (const View& next : views) {
    if (std::ranges::contains(seen, &next) || !names(*path.back(), next)) continue;
    seen.push_back(&next);
    path.push_back(&next);
    if (&next == path.front() || comes_back(views, path, seen)) return true;
    path.pop_back();
  }
  return false;
}

Result<std::string> checked_sql(std::span<const View> views, const View& view) {
  const auto refuse = [&](const std::string& cause, std::string hint) {
    return fail(usage_error("bad-view", fmt::format("the view {} {}", view.name.text(), cause),
                            std::move(hint))
                    .at(view.file, view.line));
  };
  const auto statements = duck::TokenTree(view.sql).statements();
  if (statements.size() != 1) return refuse("is not one query", "give `sql` a single SELECT");
  std::vector<const View*> path = {&view}, seen;
  if (!comes_back(views, path, seen)) return statements[0].sql();
  std::vector<std::string> way;
  way.reserve(path.size());
  for (const View* step : path) way.push_back(step->name.text());
  return refuse("is made from itself: " + join(way, " -> "), "for recursion, use WITH RECURSIVE");
}

}  // namespace

std::vector<Relation> relations_of(std::span<const View> views) {
  std::vector<Relation> relations;
  relations.reserve(views.size());
  for (const View& view : views) {
    relations.push_back({.schema = view.name.sql_schema(),
                         .name = view.name.sql_table(),
                         .sql = [views, &view](Scope&) { return checked_sql(views, view); }});
  }
  return relations;
}

std::vector<Relation> view_relations(const config::Config& config) {
  return relations_of(config.views);
}

}  // namespace varve::query
