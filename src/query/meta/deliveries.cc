// varve.deliveries: what became of each delivery, and the days that had none.
#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "query/meta/standing.h"

namespace varve::query {
namespace {

using duck::Cell;
using explain::CalendarEntry;

std::string files_json(const CalendarEntry& entry) {
  std::vector<std::string> files;
  files.reserve(entry.files.size());
  for (const std::string& file : entry.files) files.push_back(duck::json_string(file));
  return "[" + join(files, ",") + "]";
}

std::string next_step(const config::Table& settings, const CalendarEntry& entry) {
  switch (entry.state) {
    case CalendarEntry::Loaded:
    case CalendarEntry::Corrected:
      return "";
    case CalendarEntry::Withdrawn:
      return "to load the day again, deliver a new version of its files";
    case CalendarEntry::Refused:
      return entry.refusal.value_or(Error()).hint;
    case CalendarEntry::Waiting:
      return fmt::format(
          "deliver the rest of its {} parts, or load what has come with `varve run --accept {}@{}`",
          settings.parts, settings.name.text(), format_moment(entry.time));
    case CalendarEntry::Pending:
      return "load it with `varve run`";
  }
  std::unreachable();
}

std::string how_to_deliver(const config::Table& settings, Day day) {
  if (settings.pull) return "once its source has the file, fetch it with `varve run --pull`";
  const bool needs_time = settings.parts > 1 || settings.semantics.timed_deliveries;
  return fmt::format("deliver {} with `varve put FILE {} --date {}{}`, then `varve run`",
                     settings.parts > 1 ? "each part" : "it", settings.name.text(), format_day(day),
                     needs_time ? " --time YYYYMMDDHHmmss" : "");
}

void add_deliveries(const config::Table& settings, const explain::Freshness& freshness,
                    duck::InMemoryTable& in_memory) {
  const std::string table = freshness.table.text();
  std::set<Day> listed;
  for (const CalendarEntry& entry : freshness.calendar) {
    const Error refusal = entry.refusal.value_or(Error());
    in_memory.add(
        {table, entry.time, explain::state_name(entry.state), files_json(entry), entry.loaded_at,
         Cell::unless_empty(refusal.code), Cell::unless_empty(entry.refusal ? refusal.text() : ""),
         Cell::unless_empty(refusal.hint), Cell::unless_empty(next_step(settings, entry))});
    listed.insert(day_of(entry.time));
  }
  const auto add_empty = [&](const char* state, Instant time) {
    in_memory.add({table, time, state, "[]", std::nullopt, std::nullopt, std::nullopt, std::nullopt,
                   how_to_deliver(settings, day_of(time))});
  };
  for (const Day day : freshness.missing_days) {
    if (!listed.contains(day)) add_empty("missing", start_of(day));
  }
  for (const Instant time : freshness.overdue_deliveries) add_empty("overdue", time);
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  return for_each_standing(scope, [&](const auto& settings, const auto&, const auto& freshness) {
    add_deliveries(settings, freshness, in_memory);
    return Status();
  });
}

}  // namespace

std::vector<Relation> deliveries_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "deliveries",
           .headings = {{"table_name"},
                        {"delivery", Type::Timestamp},
                        {"state"},
                        {"files", Type::Json},
                        {"system_time", Type::Timestamp},
                        {"code"},
                        {"message"},
                        {"hint"},
                        {"next_step"}},
           .fill = fill}};
}

}  // namespace varve::query
