// The keys that a loaded snapshot says nothing of, because their records were bad and were let by.
// Such a key goes on as it was the day before, whatever that later turns out to be.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "table/ledger.h"

namespace varve::load {

class Silences {
 public:
  // `loaded` has the times of the table's deliveries, ascending, and must outlive this object.
  Silences(std::span<const table::LedgerEntry> ledger, std::span<const Instant> loaded);

  // Returns the keys that the delivery of this time is silent on, in order.
  [[nodiscard]] std::span<const Hash128> keys_at(Instant time) const;

  // Returns the time of the first delivery from `time` on that speaks of the key, or kForever.
  [[nodiscard]] Instant end_of(Hash128 key, Instant time) const;

 private:
  std::span<const Instant> loaded_;
  std::map<Instant, std::vector<Hash128>> keys_;
};

}  // namespace varve::load
