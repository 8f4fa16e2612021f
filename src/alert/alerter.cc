#include "alert/alerter.h"

#include <algorithm>

#include "base/parallel.h"

namespace varve::alert {
namespace {

// Another process may have loaded the table meanwhile.
constexpr Duration kLookAtLeastEvery = kMinute;

}  // namespace

// An earlier command may have been killed between its load and its alerts. A file that is about to
// be loaded is not overdue, so the clock is left for later.
Alerter::Alerter(const table::Workspace& workspace, std::vector<const config::Table*> tables,
                 std::function<void(const Error&)> warn)
    : workspace_(workspace),
      tables_(std::move(tables)),
      warn_(std::move(warn)),
      book_(*workspace.history, workspace.config.alerts) {
  if (workspace.config.alerts.empty()) return;
  std::vector<Look> looks;
  for (const config::Table* table : tables_)
    looks.push_back({.settings = table, .minds_clock = false});
  const Status recorded = record_looks(looks).and_then(
      [&] { return book_.keep_to(workspace.config.tables, workspace.clock()); });
  for (const config::Alert& receiver : workspace.config.alerts)
    couriers_.emplace_back(book_, receiver, workspace.config.folder);
  conclude(recorded);
}

Alerter::~Alerter() {
  for (Courier& courier : couriers_) courier.close();
  for (Courier& courier : couriers_) std::ignore = courier.finish();
  conclude({});
}

bool Alerter::is_wanted(const char* event, const config::Table& table) const {
  return std::ranges::any_of(workspace_.config.alerts, [&](const config::Alert& receiver) {
    return receiver.wants(event, table.name.text());
  });
}

void Alerter::after_load(const std::set<std::string>& loaded,
                         const std::set<std::string>& settled) {
  if (couriers_.empty()) return;
  std::vector<Look> looks;
  for (const config::Table* table : tables_) {
    const std::string name = table->name.text();
    if (loaded.contains(name)) looks.push_back({table, settled.contains(name)});
  }
  const std::lock_guard lock(mutex_);
  look_at(looks);
}

void Alerter::after_waiting() {
  if (couriers_.empty()) return;
  const std::lock_guard lock(mutex_);
  std::vector<Look> looks;
  for (const config::Table* table : tables_) {
    if (table->schedule.every && is_wanted(config::event::kOverdue, *table) &&
        workspace_.clock() > next_look_[table])
      looks.push_back({table});
  }
  look_at(looks);
}

void Alerter::tell(std::span<const Finding> findings) {
  if (couriers_.empty() || findings.empty()) return;
  const std::lock_guard lock(mutex_);
  conclude(book_.record(findings, {}, workspace_.clock()));
  for (Courier& courier : couriers_) courier.wake();
}

void Alerter::look_at(std::span<const Look> looks) {
  conclude(looks.empty() ? Status() : record_looks(looks));
  for (Courier& courier : couriers_) {
    if (!looks.empty()) courier.wake();
  }
}

// A table that cannot be read is left as it stands, and the others are still written down.
Status Alerter::record_looks(std::span<const Look> looks) {
  const CallScope to_the_end(Call::current().resources());
  const std::map<std::string, Instant> marks = TRY(book_.marks());
  std::mutex mutex;
  std::vector<Finding> all;
  std::map<std::string, Instant> moved;
  const auto look_in = [&](const Look& look) -> Status {
    const config::Table& settings = *look.settings;
    const std::string name = settings.name.text();
    const auto table = TRY(table::Table::find(workspace_.history, settings));
    std::vector<Finding> findings = {TRY(find_refusals(table))};
    if (!look.is_settled) findings.back().covers = nullptr;
    // The loads from before a table was first looked at are no news.
    const Instant last_load = std::max<Instant>(table.last_load(), 0);
    const auto mark = marks.find(name);
    if (mark == marks.end() || mark->second < last_load ||
        (look.is_settled && is_wanted(config::event::kWarned, settings))) {
      findings.append_range(
          TRY(find_in_loads(settings, table, mark == marks.end() ? last_load : mark->second)));
    }
    Lateness lateness;
    if (look.minds_clock && is_wanted(config::event::kOverdue, settings)) {
      lateness = TRY(find_lateness(workspace_, settings, table));
      findings.push_back(std::move(lateness.finding));
    }
    const std::lock_guard lock(mutex);
    all.append_range(std::move(findings));
    moved[name] = last_load;
    if (look.minds_clock)
      next_look_[&settings] = std::min(lateness.due, workspace_.clock() + kLookAtLeastEvery);
    return {};
  };
  std::vector<Status> outcomes(looks.size());
  const auto work = [&](size_t i) {
    outcomes[i] = look_in(looks[i]);
    return Status();
  };
  TRY(parallel_io(looks.size(), work, std::max(core_count(), workspace_.history->concurrency())));
  std::ranges::stable_sort(all, {}, &Finding::table);
  TRY(book_.record(all, moved, workspace_.clock()));
  const auto failed = std::ranges::find_if(outcomes, std::logical_not());
  return failed == outcomes.end() ? Status() : *failed;
}

void Alerter::conclude(const Status& recorded) {
  std::vector<Error> failures;
  if (!recorded) failures.push_back(recorded.error());
  if (!recorded) failures.back().message += "; the alerts may not be up to date";
  for (Courier& courier : couriers_) {
    if (const Status sent = courier.status(); !sent) failures.push_back(sent.error());
  }
  const std::set<std::string> before = std::exchange(warned_, {});
  for (const Error& failure : failures) {
    if (warned_.insert(failure.text()).second && !before.contains(failure.text())) warn_(failure);
  }
}

}  // namespace varve::alert
