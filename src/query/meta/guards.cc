// varve.guards: what each guard made of each delivery that was loaded, or that is refused.
#include <algorithm>

#include "query/relation.h"
#include "table/notes.h"

namespace varve::query {
namespace {

using table::LedgerEntry;

Status add_results(const table::Table& table, duck::InMemoryTable& in_memory) {
  const auto add = [&](Instant delivery, const table::GuardResult& result, Instant system_time) {
    in_memory.add({table.name().text(), delivery, result.name, result.passed, system_time});
  };
  const auto ledger = TRY(table::read_ledger(table));
  // A rebuild judges every delivery again.
  const auto since = std::ranges::find_last(ledger, LedgerEntry::Reset, &LedgerEntry::kind);
  for (const LedgerEntry& entry : since.empty() ? std::span(ledger) : std::span(since)) {
    if (entry.kind == LedgerEntry::Guard)
      add(entry.valid_time, TRY(table::GuardResult::from_json(entry.detail)), entry.system_time);
  }
  for (const table::Refusal& refusal : TRY(table::read_notes(table)).refusals) {
    for (const table::GuardResult& result : refusal.guards) add(refusal.delivery, result, kForever);
  }
  return {};
}

}  // namespace

std::vector<Relation> guards_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "guards",
           .headings = {{"table_name"},
                        {"delivery", Type::Timestamp},
                        {"name"},
                        {"passed", Type::Boolean},
                        {"system_time", Type::Timestamp}},
           .fill = [](Scope& scope, duck::InMemoryTable& in_memory) {
             return for_each_table(scope, [&](const auto&, const table::Table& table) {
               return add_results(table, in_memory);
             });
           }}};
}

}  // namespace varve::query
