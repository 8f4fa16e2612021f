// Refusing the pending deliveries that can be judged without reading their files.
#pragma once

#include <span>
#include <vector>

#include "load/plan.h"
#include "table/notes.h"

namespace varve::load {

// Returns the valid time up to which retention has dropped versions, or kBeginning if it never has.
Instant horizon_in(std::span<const table::LedgerEntry> ledger);

// No one delivers a day later than tomorrow, in any time zone, unless by mistake.
constexpr bool is_in_future(Instant delivery, Instant now) {
  return day_of(delivery) > day_of(now) + 1;
}

// Tells whether `max_future` holds a delivery back for now.
bool is_too_far_ahead(const config::Table& settings, Instant delivery, Instant now);

// Takes out of `plan` the deliveries that are too far ahead, and those that need what retention has
// dropped, and returns their refusals. Warns of the others that lie in the future.
Result<std::vector<table::Refusal>> turn_away(Plan& plan, const table::Table& table,
                                              std::span<const table::LedgerEntry> ledger,
                                              const config::Table& settings, bool rebuild,
                                              Instant now);

}  // namespace varve::load
