// varve.deliveries: what became of each delivery, and the days that had none.
#include "base/text.h"
#include "explain/freshness.h"
#include "query/relation.h"

namespace varve::query {
namespace {

using duck::Cell;

std::string files_json(const explain::CalendarEntry& entry) {
  std::vector<std::string> files;
  files.reserve(entry.files.size());
  for (const std::string& file : entry.files) files.push_back(duck::json_string(file));
  return "[" + join(files, ",") + "]";
}

void add_deliveries(const explain::Freshness& freshness, duck::InMemoryTable& in_memory) {
  const std::string table = freshness.table.text();
  for (const explain::CalendarEntry& entry : freshness.calendar) {
    const Error refusal = entry.refusal.value_or(Error());
    in_memory.add({table, entry.time, explain::state_name(entry.state), files_json(entry),
                   entry.loaded_at, Cell::unless_empty(refusal.code),
                   Cell::unless_empty(entry.refusal ? refusal.text() : ""),
                   Cell::unless_empty(refusal.hint)});
  }
  for (const Day day : freshness.missing_days) {
    in_memory.add({table, start_of(day), "missing", "[]", std::nullopt, std::nullopt, std::nullopt,
                   std::nullopt});
  }
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  return for_each_table(scope, [&](const auto& settings, const table::Table& table) -> Status {
    add_deliveries(TRY(explain::read_freshness(scope.workspace(), settings, table)), in_memory);
    return {};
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
                        {"hint"}},
           .fill = fill}};
}

}  // namespace varve::query
