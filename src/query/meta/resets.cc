// varve.resets: the loads that changed a table's history in a way that t__changes cannot say.
#include <algorithm>
#include <map>

#include "query/relation.h"
#include "query/resolve.h"
#include "table/ledger.h"

namespace varve::query {
namespace {

Result<std::map<Instant, const char*>> resets_of(const table::Table& table,
                                                 const config::Table& settings) {
  std::map<Instant, const char*> causes;
  const auto is_same = [](const ShownColumn& a, const ShownColumn& b) {
    return a.name == b.name && a.type == b.type && a.life.last.identity == b.life.last.identity;
  };
  std::vector<ShownColumn> before;
  for (const table::SchemaVersion& schema : table.schemas()) {
    std::vector<ShownColumn> columns = columns_of(table, settings, {.known_until = schema.since});
    if (&schema != table.schemas().data() && !std::ranges::equal(before, columns, is_same))
      causes[schema.since] = "columns";
    before = std::move(columns);
  }
  for (const table::LedgerEntry& entry : TRY(table::read_ledger(table))) {
    if (entry.kind == table::LedgerEntry::Erase) causes[entry.system_time] = "erasure";
    if (entry.kind == table::LedgerEntry::Horizon) causes[entry.system_time] = "retention";
  }
  return causes;
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  for (const config::Table& settings : scope.workspace().config.tables) {
    const std::string feed = settings.name.sql_table().append(view_suffix(View::Changes));
    if (!TRY(scope.listing(settings.name.sql_schema(), feed))) continue;
    for (const auto& [time, cause] : TRY(resets_of(*TRY(scope.open(settings)), settings)))
      in_memory.add({settings.name.text(), time, cause});
  }
  return {};
}

}  // namespace

std::vector<Relation> resets_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "resets",
           .headings = {{"table_name"}, {"system_time", Type::Timestamp}, {"cause"}},
           .fill = fill,
           .governs_itself = true}};
}

}  // namespace varve::query
