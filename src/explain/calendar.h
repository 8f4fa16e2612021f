// What became of each of a table's deliveries.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lake/listing.h"
#include "table/ledger.h"
#include "table/notes.h"
#include "table/workspace.h"

namespace varve::explain {

struct CalendarEntry {
  enum State : uint8_t {
    Loaded,
    Corrected,  // It was loaded, and then loaded again from other files or bytes.
    Withdrawn,
    Refused,
    Waiting,  // It is waiting for more parts.
    Pending,  // The next run will try to load it.
  };

  Instant time = 0;  // It is the delivery's valid time.
  State state = Loaded;
  std::vector<std::string> files;    // These are the files that the state is about.
  std::optional<Instant> loaded_at;  // It is set while the history holds a delivery for this time.
  std::optional<Error> refusal;
};

using Calendar = std::vector<CalendarEntry>;  // The oldest entry is first.

std::string_view state_name(CalendarEntry::State state);

// Returns the calendar that the ledger alone gives as of a system time, so no entry is refused,
// waiting or pending.
Calendar loaded_calendar(std::span<const table::LedgerEntry> ledger,
                         Instant system_time = kForever);

// Returns the files that a table was loaded from, as of a system time, oldest delivery first.
Result<std::vector<std::string>> loaded_files(const table::Table& table, Instant system_time);

// Returns the calendar as the last run left it or, given a listing, as the lake stands now.
Result<Calendar> read_calendar(const table::Workspace& workspace, const config::Table& settings,
                               const table::Table& table,
                               std::span<const table::LedgerEntry> ledger,
                               const lake::Listing* listing = nullptr);

}  // namespace varve::explain
