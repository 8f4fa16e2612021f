#include "base/parallel.h"
#include "query/derived/derived.h"
#include "query/relation.h"

namespace varve::query {

std::vector<Relation> commits_relation(const config::Config&);
std::vector<Relation> deliveries_relation(const config::Config&);
std::vector<Relation> errors_relation(const config::Config&);
std::vector<Relation> files_relation(const config::Config&);
std::vector<Relation> freshness_relation(const config::Config&);
std::vector<Relation> guards_relation(const config::Config&);
std::vector<Relation> lineage_relation(const config::Config&);
std::vector<Relation> marks_relation(const config::Config&);
std::vector<Relation> resets_relation(const config::Config&);
std::vector<Relation> tasks_relation(const config::Config&);
std::vector<Relation> views_relation(const config::Config&);
std::vector<Relation> information_schema(const config::Config&);
std::vector<Relation> queries_relation(const config::Config&);

std::vector<Provider> standard_providers() {
  return {
      commits_relation, errors_relation,  files_relation,      freshness_relation,
      lineage_relation, orphans_relation, view_relations,      vault_relations,
      queries_relation, tasks_relation,   deliveries_relation, information_schema,
      guards_relation,  marks_relation,   resets_relation,     views_relation,
  };
}

Status for_each_table(
    Scope& scope, const std::function<Status(const config::Table&, const table::Table&)>& take) {
  const auto& tables = scope.workspace().config.tables;
  std::vector<std::shared_ptr<const table::Table>> opened(tables.size());
  const auto open = [&](size_t i) -> Status {
    opened[i] = TRY(scope.open(tables[i]));
    return {};
  };
  TRY(parallel_io(tables.size(), open,
                  std::max(core_count(), scope.workspace().history->concurrency())));
  for (size_t i = 0; i < tables.size(); ++i) TRY(take(tables[i], *opened[i]));
  return {};
}

}  // namespace varve::query
