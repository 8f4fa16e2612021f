// varve.tasks: each task of each dataset that has been ingested.

#include "query/relation.h"
#include "tasks/ledger.h"

namespace varve::query {
namespace {

using duck::Cell;

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  store::ObjectStore& history = *scope.workspace().history;
  for (const std::string& dataset : TRY(tasks::Ledger::datasets(history))) {
    const tasks::Ledger ledger = TRY(tasks::Ledger::open(history, dataset));
    const std::string table = ledger.note(tasks::kTableNote);
    for (const tasks::Task& task : ledger.tasks()) {
      const auto lag = task.lag.transform([](Duration span) { return double(span) / kSecond; });
      const Error failure = task.last_failure();
      const std::string next_step =
          task.state == tasks::State::Errored
              ? "once the cause is mended, run it again with `varve redrive " + dataset + "`"
              : "";
      in_memory.add({dataset, Cell::unless_empty(table), task.id, tasks::state_name(task.state),
                     task.attempts, task.records, task.skipped, task.errors, task.bytes,
                     Cell::unless_empty(task.checkpoint), Cell::unless_empty(task.error_code),
                     Cell::unless_empty(task.error), lag, task.updated,
                     Cell::unless_empty(failure.message), Cell::unless_empty(failure.hint),
                     Cell::unless_empty(next_step)});
    }
  }
  return {};
}

}  // namespace

std::vector<Relation> tasks_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "tasks",
           .headings = {{"dataset"},
                        {"table_name"},
                        {"task"},
                        {"state"},
                        {"attempts", Type::Bigint},
                        {"records", Type::Bigint},
                        {"skipped", Type::Bigint},
                        {"error_records", Type::Bigint},
                        {"bytes", Type::Bigint},
                        {"checkpoint"},
                        {"error_code"},
                        {"last_error"},
                        {"lag_seconds", Type::Double},
                        {"updated_at", Type::Timestamp},
                        {"message"},
                        {"hint"},
                        {"next_step"}},
           .fill = fill}};
}

}  // namespace varve::query
