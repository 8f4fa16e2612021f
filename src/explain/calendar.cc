#include "explain/calendar.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "load/plan.h"
#include "table/raw_files.h"

namespace varve::explain {
namespace {

// The ledger's story of one delivery time.
struct Story {
  std::map<std::tuple<std::string, Day, std::optional<Instant>>, const table::LedgerEntry*> parts;
  CalendarEntry::State state = CalendarEntry::Loaded;
  Instant loaded_at = 0;

  void add(const table::LedgerEntry& entry, const lake::FileName& name) {
    const bool withdraws = entry.kind == table::LedgerEntry::Withdraw;
    if (withdraws != (state == CalendarEntry::Withdrawn)) {
      parts.clear();
      state = withdraws ? CalendarEntry::Withdrawn : CalendarEntry::Loaded;
    }
    const table::LedgerEntry*& part = parts[{name.table, name.day, name.time}];
    if (part != nullptr && part->file == entry.file && part->checksum == entry.checksum) return;
    if (part != nullptr && !withdraws) state = CalendarEntry::Corrected;
    part = &entry;
    loaded_at = entry.system_time;
  }
};

CalendarEntry& entry_at(Calendar& calendar, Instant time) {
  const auto place = std::ranges::lower_bound(calendar, time, {}, &CalendarEntry::time);
  return place != calendar.end() && place->time == time ? *place
                                                        : *calendar.insert(place, {.time = time});
}

void mark_refused(Calendar& calendar, const table::Refusal& refusal) {
  CalendarEntry& entry = entry_at(calendar, refusal.delivery);
  entry.state = CalendarEntry::Refused;
  entry.files = refusal.files;
  entry.refusal = refusal.error;
}

// Returns every delivery that the history is behind on, whether or not it has all of its parts.
Result<std::vector<load::Delivery>> outstanding(const table::Workspace& workspace,
                                                config::Table settings,
                                                std::span<const table::LedgerEntry> ledger,
                                                const lake::Listing& listing,
                                                const table::Notes& notes) {
  const auto checksum_of = [&](const store::ObjectInfo& file) -> Result<std::string> {
    const auto known = notes.unchanged.find(file.key);
    if (known != notes.unchanged.end() && known->second.starts_with(file.stamp + " ")) {
      return known->second.substr(file.stamp.size() + 1);
    }
    return store::checksum_of(*TRY(workspace.lake->open(file.key)));
  };
  settings.parts = 0;
  return TRY(load::plan_load(settings, table::raw_files_of(settings, listing), ledger, {},
                             checksum_of))
      .pending;
}

}  // namespace

std::string_view state_name(CalendarEntry::State state) {
  constexpr std::string_view kNames[] = {"loaded",  "corrected", "withdrawn",
                                         "refused", "waiting",   "pending"};
  return kNames[state];
}

Calendar loaded_calendar(std::span<const table::LedgerEntry> ledger, Instant system_time) {
  std::map<Instant, Story> stories, before_rebuild;
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.system_time > system_time) break;
    if (entry.kind == table::LedgerEntry::Reset) {
      before_rebuild = stories;
      std::erase_if(stories,
                    [](auto& one) { return one.second.state != CalendarEntry::Withdrawn; });
    }
    if (entry.kind != table::LedgerEntry::Load && entry.kind != table::LedgerEntry::Withdraw)
      continue;
    // A rebuild reads the same files again, which does not make them corrections.
    if (!stories.contains(entry.valid_time))
      stories.insert(before_rebuild.extract(entry.valid_time));
    if (const auto name = lake::FileName::parse(entry.file)) {
      stories[entry.valid_time].add(entry, *name);
    }
  }
  Calendar calendar;
  for (const auto& [time, story] : stories) {
    CalendarEntry& entry = calendar.emplace_back(time, story.state);
    for (const auto& [part, loaded] : story.parts) entry.files.push_back(loaded->file);
    if (story.state != CalendarEntry::Withdrawn) entry.loaded_at = story.loaded_at;
  }
  return calendar;
}

Result<std::vector<std::string>> loaded_files(const table::Table& table, Instant system_time) {
  std::vector<std::string> files;
  for (const CalendarEntry& entry : loaded_calendar(TRY(table::read_ledger(table)), system_time)) {
    if (entry.loaded_at) files.append_range(entry.files);
  }
  return files;
}

Result<Calendar> read_calendar(const table::Workspace& workspace, const config::Table& settings,
                               const table::Table& table,
                               std::span<const table::LedgerEntry> ledger,
                               const lake::Listing* listing) {
  Calendar calendar = loaded_calendar(ledger);
  const table::Notes notes = TRY(table::read_notes(table));
  if (listing == nullptr) {
    for (const table::Refusal& refusal : notes.refusals) mark_refused(calendar, refusal);
    return calendar;
  }
  // A decision that was refused leaves nothing outstanding: a withdrawal leaves its day loaded, and
  // an --accept of a withdrawn day leaves that withdrawn.
  for (const table::Refusal& refusal : notes.refusals) {
    const auto entry =
        std::ranges::lower_bound(calendar, refusal.delivery, {}, &CalendarEntry::time);
    if (entry == calendar.end() || !std::ranges::is_permutation(entry->files, refusal.files))
      continue;
    if (entry->state == CalendarEntry::Withdrawn || refusal.error.code == "before-horizon")
      mark_refused(calendar, refusal);
  }
  const auto deliveries = TRY(outstanding(workspace, settings, ledger, *listing, notes));
  for (const load::Delivery& delivery : deliveries) {
    CalendarEntry& entry = entry_at(calendar, delivery.time);
    entry.files.assign_range(delivery.parts | std::views::transform(&load::Part::file));
    entry.state =
        entry.files.size() < settings.parts ? CalendarEntry::Waiting : CalendarEntry::Pending;
    const auto refusal = std::ranges::find(notes.refusals, entry.files, &table::Refusal::files);
    if (refusal != notes.refusals.end()) mark_refused(calendar, *refusal);
  }
  return calendar;
}

}  // namespace varve::explain
