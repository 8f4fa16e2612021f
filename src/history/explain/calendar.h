// What became of each of a table's deliveries.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "history/ledger.h"
#include "history/notes.h"
#include "history/workspace.h"
#include "lake/listing.h"

namespace varve::history {

struct CalendarEntry {
  enum State : uint8_t {
    Loaded,
    Corrected,  // Loaded, and then loaded again from other files or bytes.
    Withdrawn,
    Refused,
    Waiting,  // For more parts.
    Pending,  // For the next run.
  };

  Instant time = 0;  // The delivery's valid time.
  State state = Loaded;
  std::vector<std::string> files;    // Those that the state is about.
  std::optional<Instant> loaded_at;  // Set while the history holds a delivery for this time.
  std::optional<Error> refusal;
};

using Calendar = std::vector<CalendarEntry>;  // Oldest first.

std::string_view state_name(CalendarEntry::State state);

// As the ledger has it, as of a system time: nothing is refused, waiting or pending.
Calendar loaded_calendar(std::span<const LedgerEntry> ledger, Instant system_time = kForever);

// The files that a table was loaded from, as of a system time, oldest delivery first.
Result<std::vector<std::string>> loaded_files(const Table& table, Instant system_time);

// As the last run left it. With a listing, as the lake stands now.
Result<Calendar> read_calendar(const Workspace& workspace, const config::Table& settings,
                               const Table& table, std::span<const LedgerEntry> ledger,
                               const lake::Listing* listing = nullptr);

}  // namespace varve::history
