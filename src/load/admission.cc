#include "load/admission.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "load/commit.h"
#include "load/current.h"

namespace varve::load {
namespace {

using FileNames = std::set<std::string, std::less<>>;

// Spells a delivery as --accept and --withdraw name it.
std::string day_argument(const config::Table& settings, const Delivery& delivery) {
  return settings.name.text() + "@" + format_day(delivery.parts.front().name.day);
}

Error future_delivery(const config::Table& settings, const Delivery& delivery, Instant now,
                      bool is_refused) {
  const std::string day = day_argument(settings, delivery);
  return data_error("future-delivery",
                    fmt::format("this delivery is dated {} days ahead{}",
                                day_of(delivery.time) - day_of(now),
                                is_refused ? ", which is more than max_future allows" : ""),
                    is_refused
                        ? "move it to the right day; or wait, or load it now with --accept " + day
                        : "if the date is wrong, take it back with --withdraw " + day +
                              "; max_future refuses such days")
      .at(delivery.parts.front().file);
}

Error before_horizon(const config::Table& settings, const Delivery& delivery, Instant horizon) {
  return data_error(
             "before-horizon",
             fmt::format(
                 "retention has dropped what ended by {}, which {} this delivery could bring back",
                 format_day(day_of(horizon)), delivery.withdrawn ? "withdrawing" : "correcting"),
             fmt::format(
                 "read the lake again with `varve rebuild {}{}`", settings.name.text(),
                 delivery.withdrawn ? " --withdraw " + day_argument(settings, delivery) : ""))
      .at(delivery.parts.front().file);
}

// Returns the files that are about to be replaced or withdrawn, and whose rows superseded versions
// that retention has since dropped.
//
// A snapshot's correction describes its whole day, so only its withdrawal needs the day before. An
// appended row never depends on another.
Result<FileNames> files_over_dropped_versions(const Plan& plan, const table::Table& table,
                                              std::span<const table::LedgerEntry> ledger,
                                              config::Mode mode, Instant horizon) {
  FileNames unsaid, found;
  if (horizon == kBeginning || mode == config::Mode::Append) return found;
  for (const Delivery& delivery : plan.pending) {
    if (mode == config::Mode::Changes || (delivery.withdrawn && delivery.time <= horizon))
      unsaid.insert_range(delivery.replaced());
  }
  if (unsaid.empty() || mode == config::Mode::Snapshot) return unsaid;
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind == table::LedgerEntry::Reset) found.clear();
    if (entry.kind == table::LedgerEntry::Horizon && unsaid.contains(entry.file))
      found.insert(entry.file);
  }
  TRY(CurrentRows(table).scan({.files = table.files({table::Content::Events}),
                               .keep_needs = table::Scan::NarrowAndFile,
                               .keep =
                                   [&](const table::StoredRow& row) {
                                     return row.valid_from <= horizon && unsaid.contains(row.file);
                                   },
                               .take =
                                   [&](std::span<const table::StoredRow> events) {
                                     for (const table::StoredRow& event : events)
                                       found.emplace(event.file);
                                     return Status();
                                   }}));
  return found;
}

}  // namespace

Instant horizon_in(std::span<const table::LedgerEntry> ledger) {
  Instant horizon = kBeginning;
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind == table::LedgerEntry::Horizon) horizon = std::max(horizon, entry.valid_time);
  }
  return horizon;
}

bool is_too_far_ahead(const config::Table& settings, Instant delivery, Instant now) {
  return settings.max_future && delivery - now > *settings.max_future;
}

Result<std::vector<table::Refusal>> turn_away(Plan& plan, const table::Table& table,
                                              std::span<const table::LedgerEntry> ledger,
                                              const config::Table& settings, bool rebuild,
                                              Instant now) {
  const Instant horizon = rebuild ? kBeginning : horizon_in(ledger);
  const FileNames needed =
      TRY(files_over_dropped_versions(plan, table, ledger, settings.semantics.mode, horizon));
  const auto is_needed = [&](const std::string& file) { return needed.contains(file); };

  std::vector<table::Refusal> refusals;
  std::vector<Delivery> admitted;
  for (Delivery& delivery : plan.pending) {
    const bool has_news =
        !delivery.withdrawn && !std::ranges::all_of(delivery.parts, &Part::loaded);
    if (!needed.empty() && std::ranges::any_of(delivery.replaced(), is_needed)) {
      refusals.push_back(refusal_of(delivery, before_horizon(settings, delivery, horizon)));
    } else if (has_news && !delivery.accepted && is_too_far_ahead(settings, delivery.time, now)) {
      refusals.push_back(refusal_of(delivery, future_delivery(settings, delivery, now, true)));
      // A rebuild must not lose what was loaded for that day.
      if (rebuild && !delivery.before.empty())
        admitted.push_back({delivery.time, delivery.before, delivery.before});
    } else {
      delivery.needed_accepting |= is_too_far_ahead(settings, delivery.time, now);
      if (has_news && is_in_future(delivery.time, now))
        plan.warnings.push_back(future_delivery(settings, delivery, now, false));
      admitted.push_back(std::move(delivery));
    }
  }
  plan.pending = std::move(admitted);
  return refusals;
}

}  // namespace varve::load
