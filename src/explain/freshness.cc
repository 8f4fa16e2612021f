#include "explain/freshness.h"

#include <algorithm>

#include "explain/json.h"
#include "load/admission.h"
#include "table/amendments.h"

namespace varve::explain {
namespace {

// A day's delivery may come at any hour of that day, so the wait for the next starts when the day
// is over. A table that is expected more often than daily goes by the clock.
Instant start_of_wait(const config::Table& settings, const CalendarEntry& last, Duration every) {
  if (settings.semantics.timed_deliveries) return last.time;
  const Instant day_end = last.time + kDay;
  if (every >= kDay) return day_end;
  return std::clamp(last.loaded_at.value_or(day_end), last.time, day_end);
}

std::vector<Day> missing_days(const Calendar& calendar, Instant last, Duration every) {
  const auto step = static_cast<Day>(std::max<Duration>(1, (every + kDay - 1) / kDay));
  std::vector<Day> missing;
  std::optional<Day> before;
  for (const CalendarEntry& entry : calendar) {
    if (entry.time > last) break;
    if (entry.state == CalendarEntry::Withdrawn || (!before && !entry.loaded_at)) continue;
    const Day day = day_of(entry.time);
    for (Day due = before.value_or(day) + step; due < day; due += step) missing.push_back(due);
    before = day;
  }
  return missing;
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
  for (const char* list : {"missing_days", "refused", "waiting", "pending"}) {
    json[list] = Json::array();
  }
  for (const Day day : missing_days) json["missing_days"].push_back(format_day(day));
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
                      .expect_every = settings.expect_every,
                      .overdue = settings.expect_every.has_value()};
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
  if (last == nullptr) return freshness;

  freshness.first_delivery = first->time;
  freshness.last_delivery = last->time;
  freshness.missing_days =
      missing_days(freshness.calendar, last->time, settings.expect_every.value_or(kDay));
  if (const auto every = settings.expect_every) {
    const Instant due = start_of_wait(settings, *last, *every) + *every;
    freshness.due = due;
    freshness.lateness = std::max<Duration>(0, now - due);
    freshness.overdue = now > due;
  }
  return freshness;
}

Result<Freshness> read_freshness(const table::Workspace& workspace, const config::Table& settings,
                                 const table::Table& table, const lake::Listing* listing) {
  const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table));
  Freshness freshness = freshness_of(
      settings, TRY(read_calendar(workspace, settings, table, ledger, listing)), workspace.clock());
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
