#include "api/relations.h"

#include "alert/book.h"
#include "api/keep/publishing.h"
#include "pull/memory.h"
#include "pull/source.h"

namespace varve::api {
namespace {

using duck::Cell;

Status fill_alerts(query::Scope& scope, duck::InMemoryTable& rows) {
  const table::Workspace& workspace = scope.workspace();
  alert::Book book(*workspace.history, workspace.config.alerts);
  for (const auto& [trouble, since, until, untold] : TRY(book.standing())) {
    rows.add({trouble.event, Cell::unless_empty(trouble.table), trouble.delivery, trouble.code,
              trouble.text, since, until, untold});
  }
  return {};
}

Status fill_pulls(query::Scope& scope, duck::InMemoryTable& rows) {
  const table::Workspace& workspace = scope.workspace();
  for (const config::Table& table : workspace.config.tables) {
    if (!table.pull) continue;
    const pull::OpenedSource source = pull::open_source(*table.pull, workspace.config);
    rows.add(
        {table.name.text(),
         Cell::unless_empty(source ? workspace.config.variables.conceal((*source)->url("")) : ""),
         TRY(pull::Memory::read(workspace, table)).file_count(),
         TRY(pull::Memory::last_news(workspace, table))});
  }
  return {};
}

Status fill_published(query::Scope& scope, duck::InMemoryTable& rows) {
  const config::Config& config = scope.workspace().config;
  for (const config::Publish& listed : config.publications) {
    const Result<publish::Standing> found = standing_of(scope.workspace(), listed);
    const publish::Standing standing = found.value_or({});
    const Error fault = found.error_or({});
    rows.add({listed.table.text(), config.variables.conceal(listed.place.url), listed.view,
              !standing.is_current, standing.as_of, Cell::unless_empty(fault.code),
              Cell::unless_empty(fault.text()), Cell::unless_empty(fault.hint)});
  }
  return {};
}

}  // namespace

std::vector<query::Relation> outward_relations(const config::Config&) {
  return {{.schema = "varve",
           .name = "alerts",
           .headings = {{"event"},
                        {"table_name"},
                        {"delivery", Type::Timestamp},
                        {"code"},
                        {"text"},
                        {"started", Type::Timestamp},
                        {"ended", Type::Timestamp},
                        {"untold", Type::Bigint}},
           .fill = fill_alerts},
          {.schema = "varve",
           .name = "pulls",
           .headings =
               {{"table_name"}, {"url"}, {"files", Type::Bigint}, {"last_news", Type::Timestamp}},
           .fill = fill_pulls},
          {.schema = "varve",
           .name = "published",
           .headings = {{"table_name"},
                        {"url"},
                        {"view"},
                        {"behind", Type::Boolean},
                        {"system_time", Type::Timestamp},
                        {"code"},
                        {"message"},
                        {"hint"}},
           .fill = fill_published}};
}

}  // namespace varve::api
