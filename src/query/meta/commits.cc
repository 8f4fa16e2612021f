// varve.commits: each load of each table.
#include <map>

#include "query/relation.h"
#include "table/ledger.h"

namespace varve::query {
namespace {

using duck::Cell;
using table::LedgerEntry;

Status add_commits(const table::Table& table, duck::InMemoryTable& in_memory) {
  const auto ledger = TRY(table::read_ledger(table));
  std::map<Instant, uint64_t> files;
  for (const auto& entry : ledger) files[entry.system_time] += entry.kind == LedgerEntry::Load;
  for (const auto& entry : ledger) {
    if (entry.kind != LedgerEntry::Commit) continue;
    const auto detail = TRY(table::CommitDetail::from_json(entry.detail));
    in_memory.add({table.name().text(), entry.system_time, detail.operation,
                   files[entry.system_time], detail.inserted, detail.updated, detail.deleted,
                   detail.user, Cell::unless_empty(detail.reason), detail.replayed, detail.run,
                   Cell::unless_empty(detail.options)});
  }
  return {};
}

}  // namespace

std::vector<Relation> commits_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "commits",
           .headings = {{"table_name"},
                        {"system_time", Type::Timestamp},
                        {"operation"},
                        {"files", Type::Bigint},
                        {"inserted", Type::Bigint},
                        {"updated", Type::Bigint},
                        {"deleted", Type::Bigint},
                        {"user_name"},
                        {"reason"},
                        {"replayed", Type::Boolean},
                        {"run_id"},
                        {"options", Type::Json}},
           .fill = [](Scope& scope, duck::InMemoryTable& in_memory) {
             return for_each_table(scope, [&](const auto&, const table::Table& table) {
               return add_commits(table, in_memory);
             });
           }}};
}

}  // namespace varve::query
