#include "cli/status_part.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "history/explain/freshness.h"
#include "history/meaning.h"
#include "history/run.h"
#include "history/upkeep/failover.h"

namespace varve::cli {
namespace {

using history::CalendarEntry;
using history::Freshness;

constexpr size_t kMaxListed = 10;

size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string state_of(const Freshness& table) {
  std::vector<std::string> states;
  if (table.overdue) {
    states.push_back(table.lateness ? "overdue by " + format_duration(*table.lateness) : "overdue");
  }
  for (const auto state :
       {CalendarEntry::Refused, CalendarEntry::Waiting, CalendarEntry::Pending}) {
    const uint64_t count = table.count(state);
    if (count > 0) states.push_back(fmt::format("{} {}", count, history::state_name(state)));
  }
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

// Or a table that no run will load could be shown as up to date, and no more.
void warn_of_changed_meaning(const history::Table& table, const config::Table& settings) {
  const auto change = changed_meaning(table.shapes(), settings);
  if (!change) return;
  const std::string name = settings.name.text();
  warn(usage_error("changed-meaning", name + " loads no more, as its settings changed: " + *change,
                   "undo the change, or read the lake again with `varve rebuild " + name + "`")
           .at(std::string(config::kFileName), settings.line));
}

}  // namespace

Result<StatusPart> tables_status(const history::Workspace& workspace, const Arguments& arguments) {
  const std::vector<std::string> names = arguments.values("TABLE");
  const auto settings = TRY(history::chosen_tables(workspace.config, names));
  // The history has most of the answer, so a lake that is out of reach is no reason to give none.
  const Result<lake::Listing> listing = history::list_for(workspace, names);
  if (!listing) warn(listing.error());

  std::vector<Freshness> tables(settings.size());
  const auto read = [&](size_t i) -> Status {
    const auto table = TRY(history::open_for_reading(workspace, *settings[i], warn));
    warn_of_changed_meaning(table, *settings[i]);
    tables[i] = TRY(read_freshness(workspace, *settings[i], table, listing ? &*listing : nullptr));
    tables[i].last_change = TRY(last_change_of(table, workspace.clock()));
    return {};
  };
  TRY(parallel_for(tables.size(), read, std::max(core_count(), workspace.history->concurrency())));

  std::vector<std::vector<std::string>> rows = {{"TABLE", "DELIVERIES", "LAST DELIVERY",
                                                 "LAST CHANGE", "LAST COMMIT", "EVERY", "MISSING",
                                                 "STATE"}};
  std::vector<std::string> json, troubles;
  for (size_t i = 0; i < tables.size(); ++i) {
    rows.push_back(row_of(tables[i]));
    json.push_back(tables[i].to_json());
    add_troubles(tables[i], settings[i]->parts, troubles);
  }
  StatusPart part{"tables", "[" + join(json, ",") + "]", aligned(std::move(rows)),
                  std::ranges::any_of(tables, &Freshness::overdue)};
  if (!troubles.empty()) part.lines.emplace_back();
  part.lines.append_range(troubles);
  return part;
}

std::vector<std::string> aligned(std::vector<std::vector<std::string>> rows) {
  std::vector<size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], characters(row[i]));
    }
  }
  std::vector<std::string> lines;
  for (auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) row[i].append(widths[i] - characters(row[i]), ' ');
    lines.push_back(join(row, "  "));
  }
  return lines;
}

}  // namespace varve::cli
