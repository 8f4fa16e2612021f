// varve.views: each view of varve.toml, and why the asking user cannot read it, if they cannot.
#include <fmt/format.h>

#include "duck/sql.h"
#include "query/relation.h"

namespace varve::query {
namespace {

using duck::Cell;

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  for (const config::View& view : scope.workspace().config.views) {
    const std::string schema = view.name.sql_schema(), name = view.name.sql_table();
    if (!scope.find(schema, name)) continue;
    const auto described =
        scope.describe(fmt::format("FROM {}.{}", duck::identifier(schema), duck::identifier(name)));
    const Error fault = described.error_or(Error{ErrorKind::Usage});
    if (fault.kind != ErrorKind::Usage) return fail(fault);
    in_memory.add({view.name.text(), Cell::unless_empty(fault.code),
                   Cell::unless_empty(fault.message), Cell::unless_empty(fault.hint)});
  }
  return {};
}

}  // namespace

std::vector<Relation> views_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "views",
           .headings = {{"table_name"}, {"code"}, {"message"}, {"hint"}},
           .fill = fill}};
}

}  // namespace varve::query
