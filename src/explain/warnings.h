// The deliveries that were loaded although a guard with on_fail = "warn" failed.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "table/ledger.h"

namespace varve::explain {

struct Warning {
  Instant delivery;
  std::string guard;

  auto operator<=>(const Warning&) const = default;
};

struct Warnings {
  std::map<Warning, Instant> given;  // Each has the system time at which it was last given.
  // A warning stands until its delivery is withdrawn or accepted, or its guard passes that delivery
  // or a later one.
  std::set<Warning> standing;
};

Result<Warnings> read_warnings(const config::Table& settings,
                               std::span<const table::LedgerEntry> ledger);

}  // namespace varve::explain
