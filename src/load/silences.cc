#include "load/silences.h"

#include <algorithm>

namespace varve::load {

// A snapshot is always read whole, so only the entries of a delivery's last load count.
Silences::Silences(std::span<const table::LedgerEntry> ledger, std::span<const Instant> loaded)
    : loaded_(loaded) {
  using Entry = table::LedgerEntry;
  for (const Entry& entry : ledger) {
    if (entry.kind == Entry::Reset) keys_.clear();
    if (entry.kind == Entry::Load || entry.kind == Entry::Withdraw) keys_.erase(entry.valid_time);
    if (entry.kind == Entry::Silent) keys_[entry.valid_time].push_back(entry.key);
  }
  for (auto& [time, keys] : keys_) std::ranges::sort(keys);
}

std::span<const Hash128> Silences::keys_at(Instant time) const {
  const auto found = keys_.find(time);
  return found == keys_.end() ? std::span<const Hash128>() : found->second;
}

Instant Silences::end_of(Hash128 key, Instant time) const {
  auto next = std::ranges::lower_bound(loaded_, time);
  while (next != loaded_.end() && std::ranges::binary_search(keys_at(*next), key)) ++next;
  return next == loaded_.end() ? kForever : *next;
}

}  // namespace varve::load
