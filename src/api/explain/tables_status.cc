// The tables' part of the status.
#include <fmt/format.h>

#include <algorithm>

#include "api/explain/status_part.h"
#include "api/print.h"
#include "base/parallel.h"
#include "base/text.h"
#include "explain/freshness.h"
#include "replica/failover.h"
#include "table/semantics.h"

namespace varve::api {
namespace {

using explain::CalendarEntry;
using explain::Freshness;

constexpr size_t kMaxListed = 10;

std::string state_of(const Freshness& table) {
  std::vector<std::string> states;
  if (table.overdue) {
    states.push_back(table.lateness ? "overdue by " + format_duration(*table.lateness) : "overdue");
  }
  for (const auto state :
       {CalendarEntry::Refused, CalendarEntry::Waiting, CalendarEntry::Pending}) {
    const uint64_t count = table.count(state);
    if (count > 0) states.push_back(fmt::format("{} {}", count, explain::state_name(state)));
  }
  if (!table.warned.empty()) states.push_back(fmt::format("{} warned", table.warned.size()));
  if (!states.empty()) return join(states);
  return table.deliveries > 0 ? "up to date" : "nothing delivered";
}

std::vector<std::string> row_of(const Freshness& table) {
  const auto moment = [](std::optional<Instant> time) {
    return time ? format_moment(*time - *time % kSecond) : "-";
  };
  return {table.table.text(),
          format_count(table.deliveries),
          moment(table.last_delivery),
          moment(table.last_change),
          moment(table.last_commit),
          table.mean_interval ? format_duration(*table.mean_interval) : "-",
          format_count(table.missing_days.size()),
          state_of(table)};
}

void add_troubles(const Freshness& table, uint64_t parts, std::vector<std::string>& lines) {
  size_t count = 0;
  for (const CalendarEntry& entry : table.calendar) {
    if ((!entry.refusal && entry.state != CalendarEntry::Waiting) || ++count > kMaxListed) continue;
    const std::string trouble =
        entry.refusal
            ? fmt::format("was refused [{}]: {}", entry.refusal->code, entry.refusal->text())
            : fmt::format("is waiting, with {} of its {} parts", entry.files.size(), parts);
    lines.push_back(
        fmt::format("{}@{} {}", table.table.text(), format_moment(entry.time), trouble));
  }
  if (count > kMaxListed)
    lines.push_back(fmt::format("and {} more, in --json", count - kMaxListed));
}

void name_troubles(const Freshness& table, std::set<std::string>& troubles) {
  if (table.overdue) troubles.insert(config::event::kOverdue);
  if (!table.warned.empty()) troubles.insert(config::event::kWarned);
  if (!table.missing_days.empty()) troubles.insert("missing");
  for (const CalendarEntry& entry : table.calendar)
    troubles.emplace(explain::state_name(entry.state));
}

// Without this warning, a table that no run will load would only be shown as up to date.
void warn_of_changed_semantics(const State& project, const table::Table& table,
                               const config::Table& settings) {
  const auto change = changed_semantics(table.schemas(), settings);
  if (!change) return;
  const std::string name = settings.name.text();
  project.warn(
      usage_error("changed-meaning", name + " loads no more, as its settings changed: " + *change,
                  "undo the change, or read the lake again with `varve rebuild " + name + "`")
          .at(settings.file, settings.line));
}

}  // namespace

Result<StatusPart> tables_status(const State& project, std::span<const std::string> names) {
  const table::Workspace& workspace = project.workspace;
  const auto settings = TRY(workspace.config.chosen_tables(names));
  // The history has most of the answer, so a lake that is out of reach is no reason to give none.
  const Result<lake::Listing> listing = table::list_for(workspace, names);
  if (!listing) project.warn(listing.error());

  std::vector<Freshness> tables(settings.size());
  const auto read = [&](size_t i) -> Status {
    const auto table = TRY(replica::open_for_reading(workspace, *settings[i], project.warner()));
    warn_of_changed_semantics(project, table, *settings[i]);
    tables[i] =
        TRY(explain::read_freshness(workspace, *settings[i], table, listing ? &*listing : nullptr));
    tables[i].last_change = TRY(explain::last_change_of(table, workspace.clock()));
    return {};
  };
  TRY(parallel_io(tables.size(), read, std::max(core_count(), workspace.history->concurrency())));

  std::vector<std::vector<std::string>> rows = {{"TABLE", "DELIVERIES", "LAST DELIVERY",
                                                 "LAST CHANGE", "LAST COMMIT", "EVERY", "MISSING",
                                                 "STATE"}};
  std::vector<std::string> json, troubles;
  for (size_t i = 0; i < tables.size(); ++i) {
    for (CalendarEntry& entry : tables[i].calendar) {
      if (entry.refusal) entry.refusal = project.concealed(*entry.refusal);
    }
    rows.push_back(row_of(tables[i]));
    json.push_back(tables[i].to_json());
    add_troubles(tables[i], settings[i]->parts, troubles);
  }
  StatusPart part{"tables", "[" + join(json, ",") + "]", aligned(std::move(rows)),
                  std::ranges::any_of(tables, &Freshness::overdue)};
  for (const Freshness& table : tables) name_troubles(table, part.troubles);
  if (!troubles.empty()) part.lines.emplace_back();
  part.lines.append_range(troubles);
  return part;
}

}  // namespace varve::api
