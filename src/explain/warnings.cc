#include "explain/warnings.h"

#include <algorithm>

namespace varve::explain {

Result<Warnings> read_warnings(const config::Table& settings,
                               std::span<const table::LedgerEntry> ledger) {
  using Entry = table::LedgerEntry;
  Warnings warnings;
  if (settings.guards.empty()) return warnings;
  for (const Entry& entry : ledger) {
    if (entry.kind == Entry::Withdraw || entry.kind == Entry::Accept) {
      std::erase_if(warnings.standing,
                    [&](const Warning& one) { return one.delivery == entry.valid_time; });
    }
    if (entry.kind != Entry::Guard) continue;
    const table::GuardResult result = TRY(table::GuardResult::from_json(entry.detail));
    if (result.passed) {
      std::erase_if(warnings.standing, [&](const Warning& one) {
        return one.guard == result.name && one.delivery <= entry.valid_time;
      });
    }
    if (!result.warned ||
        !std::ranges::contains(settings.guards, result.name, &config::Guard::name))
      continue;
    warnings.given[{entry.valid_time, result.name}] = entry.system_time;
    warnings.standing.insert({entry.valid_time, result.name});
  }
  return warnings;
}

}  // namespace varve::explain
