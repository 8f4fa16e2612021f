#include "explain/freshness.h"

#include <algorithm>

#include "base/zone.h"
#include "explain/json.h"
#include "load/admission.h"
#include "table/amendments.h"

namespace varve::explain {
namespace {

Day days_between_deliveries(const config::Schedule& schedule) {
  return static_cast<Day>(std::max<Duration>(1, (schedule.every.value_or(kDay) + kDay - 1) / kDay));
}

struct Due {
  Instant time;
  Day day;  // It is the day that the delivery is for.
};

// A day's delivery may come at any hour of that day, so the wait for the next starts when the day
// is over. A table that is expected more often than daily goes by the clock.
Due next_due(const config::Table& settings, const CalendarEntry& last, Duration every) {
  const config::Schedule& schedule = settings.schedule;
  const std::string& zone_name = settings.reading.time_zone;
  const auto zone = zone_name.empty() ? std::nullopt : TimeZone::find(zone_name);
  const auto at_local = [&](Instant time) { return zone ? zone->instant_at(time) : time; };
  if (schedule.by || (every >= kDay && !settings.semantics.timed_deliveries)) {
    const Day first = day_of(last.time) + days_between_deliveries(schedule);
    const Day day = schedule.first_from(first);
    // An interval of 36 hours leaves half of the second day.
    const Duration by = schedule.by.value_or((every - 1) % kDay + 1);
    return {at_local(start_of(day) + by), day};
  }
  const Instant start =
      settings.semantics.timed_deliveries
          ? last.time
          : std::clamp(last.loaded_at.value_or(kForever), last.time, last.time + kDay);
  const Day day = day_of(start + every), expected = schedule.first_from(day);
  if (day == expected) return {start + every, day};
  return {at_local(start_of(expected) + std::min(every, kDay)), expected};
}

std::vector<Day> missing_days(const Calendar& calendar, Instant last,
                              const config::Schedule& schedule) {
  const auto after = [&](Day day) {
    return schedule.first_from(day + days_between_deliveries(schedule));
  };
  std::vector<Day> missing;
  std::optional<Day> before;
  for (const CalendarEntry& entry : calendar) {
    if (entry.time > last) break;
    if (entry.state == CalendarEntry::Withdrawn || (!before && !entry.loaded_at)) continue;
    const Day day = day_of(entry.time);
    for (Day due = after(before.value_or(day)); due < day; due = after(due)) missing.push_back(due);
    before = day;
  }
  return missing;
}

std::vector<Instant> overdue_deliveries(const config::Table& settings, const Calendar& calendar,
                                        Instant last, Due due, Instant now) {
  const Duration every = settings.schedule.every.value_or(kDay);
  std::vector<Instant> times;
  while (due.time < now) {
    const Instant time = start_of(due.day) > last ? start_of(due.day) : due.time;
    const auto entry = std::ranges::lower_bound(calendar, std::max(start_of(due.day), last + 1), {},
                                                &CalendarEntry::time);
    if (entry == calendar.end() || day_of(entry->time) != due.day) times.push_back(time);
    // The next is due as if this one had come in time, and were the last of its day.
    const bool keeps_hour =
        settings.semantics.timed_deliveries && !settings.schedule.by && every >= kDay;
    const Instant came =
        keeps_hour ? std::max(due.time, start_of(due.day)) : start_of(due.day + 1) - 1;
    due = next_due(settings, {.time = came, .loaded_at = came}, every);
  }
  return times;
}

Json entry_to_json(const CalendarEntry& entry) {
  return {{"delivery", format_moment(entry.time)},
          {"state", state_name(entry.state)},
          {"files", entry.files},
          {"loaded_at", instant_json(entry.loaded_at)},
          {"error", entry.refusal ? error_to_json(*entry.refusal) : Json()}};
}

}  // namespace

uint64_t Freshness::count(CalendarEntry::State state) const {
  return std::ranges::count(calendar, state, &CalendarEntry::state);
}

std::string Freshness::to_json() const {
  Json json = {{"table", table.text()},
               {"source", table.source},
               {"deliveries", deliveries},
               {"first_delivery", instant_json(first_delivery)},
               {"last_delivery", instant_json(last_delivery)},
               {"last_change", instant_json(last_change)},
               {"last_commit", instant_json(last_commit)},
               {"mean_interval_seconds", seconds_json(mean_interval)},
               {"longest_interval_seconds", seconds_json(longest_interval)},
               {"expect_every_seconds", seconds_json(expect_every)},
               {"due", instant_json(due)},
               {"lateness_seconds", seconds_json(lateness)},
               {"overdue", overdue}};
  for (const char* list : {"missing_days", "refused", "waiting", "pending", "warned"}) {
    json[list] = Json::array();
  }
  for (const Day day : missing_days) json["missing_days"].push_back(format_day(day));
  for (const auto& [delivery, guard] : warned)
    json["warned"].push_back({{"delivery", format_moment(delivery)}, {"guard", guard}});
  for (const CalendarEntry& entry : calendar) {
    if (entry.state >= CalendarEntry::Refused) {
      json[state_name(entry.state)].push_back(entry_to_json(entry));
    }
  }
  return json_text(json);
}

Freshness freshness_of(const config::Table& settings, Calendar calendar, Instant now) {
  Freshness freshness{.table = settings.name,
                      .calendar = std::move(calendar),
                      .expect_every = settings.schedule.every,
                      .overdue = settings.schedule.every.has_value()};
  const CalendarEntry *first = nullptr, *last = nullptr;
  for (const CalendarEntry& entry : freshness.calendar) {
    if (!entry.loaded_at) continue;
    ++freshness.deliveries;
    if (load::is_in_future(entry.time, now)) continue;
    if (last == nullptr) {
      first = &entry;
    } else {
      freshness.longest_interval =
          std::max(freshness.longest_interval.value_or(0), entry.time - last->time);
      freshness.mean_interval =
          (entry.time - first->time) / static_cast<Duration>(freshness.deliveries - 1);
    }
    last = &entry;
  }
  if (freshness.overdue && freshness.calendar.empty())
    freshness.overdue_deliveries = {start_of(day_of(now))};
  if (last == nullptr) return freshness;

  freshness.first_delivery = first->time;
  freshness.last_delivery = last->time;
  freshness.missing_days = missing_days(freshness.calendar, last->time, settings.schedule);
  if (const auto every = settings.schedule.every) {
    const auto [due, day] = next_due(settings, *last, *every);
    freshness.due = due;
    freshness.awaited = day;
    freshness.lateness = std::max<Duration>(0, now - due);
    freshness.overdue = now > due;
    freshness.overdue_deliveries =
        overdue_deliveries(settings, freshness.calendar, last->time, {due, day}, now);
  }
  return freshness;
}

Result<Freshness> read_freshness(const table::Workspace& workspace, const config::Table& settings,
                                 const table::Table& table, const lake::Listing* listing) {
  return read_freshness(workspace, settings, table, TRY(table::read_ledger(table)), listing);
}

Result<Freshness> read_freshness(const table::Workspace& workspace, const config::Table& settings,
                                 const table::Table& table,
                                 std::span<const table::LedgerEntry> ledger,
                                 const lake::Listing* listing) {
  Freshness freshness = freshness_of(
      settings, TRY(read_calendar(workspace, settings, table, ledger, listing)), workspace.clock());
  freshness.warned = TRY(read_warnings(settings, ledger)).standing;
  if (table.last_load() != kBeginning) freshness.last_commit = table.last_load();
  return freshness;
}

Result<std::optional<Instant>> last_change_of(const table::Table& table, Instant now) {
  std::optional<Instant> last;
  table::Scan scan{.files = table.files({table::Content::Open, table::Content::Ended})};
  scan.take = [&](std::span<const table::StoredRow> rows) {
    for (const table::StoredRow& row : rows) {
      for (const Instant time : {row.valid_from, row.valid_to}) {
        if (row.system_to == kForever && time != kForever && !load::is_in_future(time, now))
          last = std::max(last.value_or(time), time);
      }
    }
    return Status();
  };
  TRY(table::scan_folded(table, scan));
  return last;
}

}  // namespace varve::explain
