// When a table was last delivered, how often it is, and whether the next delivery is late.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "explain/calendar.h"
#include "explain/warnings.h"

namespace varve::explain {

struct Freshness {
  config::TableName table;
  Calendar calendar;
  uint64_t deliveries = 0;  // It counts those in the history.

  // These are valid times. In all the members below, a delivery that is dated after tomorrow does
  // not count.
  std::optional<Instant> first_delivery;
  std::optional<Instant> last_delivery;
  std::optional<Instant> last_change;  // last_change_of() defines it.

  std::optional<Instant> last_commit;  // It is a system time.

  // These are measured between neighbouring deliveries.
  std::optional<Duration> mean_interval;
  std::optional<Duration> longest_interval;

  // These days, between the first delivery and the last, should have had one but have nothing, not
  // even a refusal. One is expected each day, or each `expect_every` if that is longer, on
  // the days that the table's schedule has.
  std::vector<Day> missing_days;

  std::optional<Duration> expect_every;
  std::optional<Instant> due;
  std::optional<Day> awaited;        // The delivery that is due is for this day.
  std::optional<Duration> lateness;  // It is 0 until the next delivery is due.
  bool overdue = false;  // It is also set if a delivery is expected and there never was one.

  // These are the valid times of the deliveries that were due since the last, and have no file. A
  // day has at most one. If a table has never had a file, it is today.
  std::vector<Instant> overdue_deliveries;

  std::set<Warning> warned;  // freshness_of() leaves it empty.

  [[nodiscard]] uint64_t count(CalendarEntry::State state) const;

  // It gives intervals in seconds.
  [[nodiscard]] std::string to_json() const;
};

// Fills in all but `last_commit` and `last_change`, which the calendar does not tell.
Freshness freshness_of(const config::Table& settings, Calendar calendar, Instant now);

// Fills in all but `last_change`, and so reads no belief. `listing` is as for read_calendar.
Result<Freshness> read_freshness(const table::Workspace& workspace, const config::Table& settings,
                                 const table::Table& table, const lake::Listing* listing = nullptr);

// Does the same for a caller that has read the table's ledger.
Result<Freshness> read_freshness(const table::Workspace& workspace, const config::Table& settings,
                                 const table::Table& table,
                                 std::span<const table::LedgerEntry> ledger,
                                 const lake::Listing* listing = nullptr);

// Returns the latest valid time at which a version starts or ends, as now believed, up to tomorrow.
Result<std::optional<Instant>> last_change_of(const table::Table& table, Instant now);

}  // namespace varve::explain
