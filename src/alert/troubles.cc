#include "alert/troubles.h"

#include <fmt/format.h>

#include "base/text.h"
#include "explain/freshness.h"

namespace varve::alert {
namespace {

namespace event = config::event;

Trouble about_delivery(const char* event, const std::string& table, Instant delivery,
                       std::string code, std::string_view what) {
  const std::string when = format_moment(delivery);
  return {event,    table,           when,
          delivery, std::move(code), fmt::format("{}: the delivery of {} {}", table, when, what)};
}

Trouble refusal_of(const std::string& table, const table::Refusal& refusal) {
  const Error& error = refusal.error;
  std::string cause = error.code;
  for (const table::GuardResult& guard : refusal.guards) {
    if (!guard.passed) cause += ", " + in_quotes(guard.name);
  }
  if (!error.file.empty()) cause += " in " + printable(error.file);
  if (error.line != 0) cause += fmt::format(":{}", error.line);
  return about_delivery(event::kRefused, table, refusal.delivery, error.code,
                        "was refused (" + cause + ")");
}

Trouble warning_of(const std::string& table, const explain::Warning& warning) {
  Trouble trouble = about_delivery(event::kWarned, table, warning.delivery, "failed-guard",
                                   "was loaded, but fails the guard " + in_quotes(warning.guard));
  trouble.subject += " " + warning.guard;
  return trouble;
}

Trouble restatement_of(const std::string& table, const table::CommitDetail& commit) {
  const size_t others = commit.restated.size() - 1;
  return about_delivery(
      event::kRestated, table, commit.restated.front(), commit.operation,
      "was restated" + (others > 0 ? ", and so were " + counted(others, "later one") : ""));
}

}  // namespace

Result<Finding> find_refusals(const table::Table& table) {
  Finding finding{event::kRefused, table.name().text()};
  for (const table::Refusal& refusal : TRY(table::read_notes(table)).refusals)
    finding.standing.push_back(refusal_of(finding.table, refusal));
  return finding;
}

Result<std::vector<Finding>> find_in_loads(const config::Table& settings, const table::Table& table,
                                           Instant mark) {
  const std::string name = settings.name.text();
  Finding warned{event::kWarned, name}, restated{event::kRestated, name};
  const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table));
  const explain::Warnings warnings = TRY(explain::read_warnings(settings, ledger));
  for (const auto& [warning, given] : warnings.given) {
    if (warnings.standing.contains(warning)) {
      warned.standing.push_back(warning_of(name, warning));
    } else if (given > mark) {
      warned.passed.push_back(warning_of(name, warning));
    }
  }
  for (const table::LedgerEntry& entry : ledger) {
    if (entry.kind != table::LedgerEntry::Commit || entry.system_time <= mark) continue;
    const auto commit = TRY(table::CommitDetail::from_json(entry.detail));
    if (!commit.restated.empty()) restated.passed.push_back(restatement_of(name, commit));
  }
  return std::vector{std::move(warned), std::move(restated)};
}

Result<Lateness> find_lateness(const table::Workspace& workspace, const config::Table& settings,
                               const table::Table& table) {
  Lateness lateness{{event::kOverdue, settings.name.text()}};
  if (!settings.schedule.every) return lateness;
  const explain::Freshness freshness = TRY(explain::read_freshness(workspace, settings, table));
  if (!freshness.overdue) {
    lateness.due = freshness.due.value_or(kForever);
    return lateness;
  }
  const std::string& name = lateness.finding.table;
  Trouble trouble{.event = event::kOverdue,
                  .table = name,
                  .code = "overdue",
                  .text = name + ": a delivery is expected, and none has been loaded yet"};
  if (freshness.due && freshness.awaited) {
    trouble = about_delivery(event::kOverdue, name, start_of(*freshness.awaited), "overdue",
                             "was due at " + format_instant(*freshness.due));
    trouble.subject.clear();
  }
  lateness.finding.standing.push_back(std::move(trouble));
  return lateness;
}

Finding outcome_of(const char* event, const std::string& table, const std::string& subject,
                   const Status& status) {
  Finding finding{.event = event, .table = table, .covers = [subject](const std::string& other) {
                    return other == subject;
                  }};
  if (status) return finding;
  const std::string& code = status.error().code;
  finding.standing.push_back(
      {event,
       table,
       subject,
       {},
       code,
       fmt::format("{}{} has failed ({})", table.empty() ? "" : table + ": ", subject, code)});
  return finding;
}

}  // namespace varve::alert
