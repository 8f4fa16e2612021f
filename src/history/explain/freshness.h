// When a table was last delivered, how often it is, and whether the next delivery is late.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/explain/calendar.h"

namespace varve::history {

struct Freshness {
  config::TableName table;
  Calendar calendar;
  uint64_t deliveries = 0;  // In the history.

  // Valid times. From here on, a delivery that is dated after tomorrow does not count.
  std::optional<Instant> first_delivery;
  std::optional<Instant> last_delivery;
  std::optional<Instant> last_change;  // See last_change_of.

  std::optional<Instant> last_commit;  // A system time.

  // Between neighbouring deliveries.
  std::optional<Duration> mean_interval;
  std::optional<Duration> longest_interval;

  // Between the first delivery and the last, the days that should have had one and have nothing,
  // not even a refusal: each day, or each `expect_every` if that is longer.
  std::vector<Day> missing_days;

  std::optional<Duration> expect_every;
  std::optional<Instant> due;
  std::optional<Duration> lateness;  // 0 until it is due.
  bool overdue = false;              // Also if a delivery is expected and there never was one.

  [[nodiscard]] uint64_t count(CalendarEntry::State state) const;

  // Intervals are in seconds.
  [[nodiscard]] std::string to_json() const;
};

// All but `last_commit` and `last_change`, which the calendar does not tell.
Freshness freshness_of(const config::Table& settings, Calendar calendar, Instant now);

// All but `last_change`, and so without reading a belief. See read_calendar for `listing`.
Result<Freshness> read_freshness(const Workspace& workspace, const config::Table& settings,
                                 const Table& table, const lake::Listing* listing = nullptr);

// The latest valid time at which a version starts or ends, as now believed, up to tomorrow.
Result<std::optional<Instant>> last_change_of(const Table& table, Instant now);

}  // namespace varve::history
