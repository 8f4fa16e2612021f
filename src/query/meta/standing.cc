#include "query/meta/standing.h"

#include <tuple>

#include "lake/name.h"

namespace varve::query {

std::map<std::string, Standing> standings_of(std::span<const history::LedgerEntry> ledger) {
  using history::LedgerEntry;
  using Part = std::tuple<std::string, Day, std::optional<Instant>>;
  std::map<std::string, Standing> standings;
  std::map<Part, Standing*> loaded;
  for (const auto& entry : ledger) {
    if (entry.kind == LedgerEntry::Reset) {
      for (auto& [part, standing] : loaded) {
        if (standing->state == Standing::Loaded) standing->state = Standing::Superseded;
      }
    }
    if (entry.kind != LedgerEntry::Load && entry.kind != LedgerEntry::Withdraw) continue;
    const auto name = lake::FileName::parse(entry.file);
    if (!name) continue;
    Standing& standing = standings[entry.file];
    const bool same_bytes = standing.entry != nullptr && standing.state == Standing::Loaded &&
                            standing.entry->checksum == entry.checksum;
    Standing*& holder = loaded[{name->table, name->day, name->time}];
    if (holder != nullptr && holder->state == Standing::Loaded)
      holder->state = Standing::Superseded;
    holder = &standing;
    standing = {entry.kind == LedgerEntry::Load ? Standing::Loaded : Standing::Withdrawn, &entry,
                same_bytes ? standing.read_at : entry.system_time};
  }
  return standings;
}

}  // namespace varve::query
