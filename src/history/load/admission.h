// The verdicts on pending deliveries that need none of their bytes.
#pragma once

#include <span>
#include <vector>

#include "history/load/plan.h"
#include "history/notes.h"

namespace varve::history {

// The valid time up to which retention has dropped versions; kBeginning if it never has.
Instant horizon_in(std::span<const LedgerEntry> ledger);

// No one delivers a day later than tomorrow, in any time zone, unless by mistake.
constexpr bool is_in_future(Instant delivery, Instant now) {
  return day_of(delivery) > day_of(now) + 1;
}

// Whether `max_future` holds a delivery back for now.
bool is_too_far_ahead(const config::Table& settings, Instant delivery, Instant now);

// Takes out of `plan` the deliveries that are too far ahead, and those that need what retention has
// dropped, and returns their refusals. Warns of the others that lie in the future.
Result<std::vector<Refusal>> turn_away(Plan& plan, const Table& table,
                                       std::span<const LedgerEntry> ledger,
                                       const config::Table& settings, bool rebuild, Instant now);

}  // namespace varve::history
