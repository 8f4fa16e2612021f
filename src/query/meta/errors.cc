// varve.errors: the bad values and records in what is loaded, the deliveries that are refused, and
// the records that `ingest` kept out of the lake.
#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "maintain/ingest_errors.h"
#include "query/meta/file_state.h"
#include "query/relation.h"
#include "table/ledger.h"
#include "table/notes.h"

namespace varve::query {
namespace {

using duck::Cell;
using table::LedgerEntry;

Status add_errors(const table::Table& table, duck::InMemoryTable& in_memory) {
  const auto add = [&](const Error& error, const std::string& file, uint64_t record,
                       Instant delivery, Instant system_time) {
    in_memory.add({table.name().text(), delivery, Cell::unless_empty(file),
                   Cell::unless_zero(error.line), Cell::unless_zero(record), error.code,
                   error.message, error.hint, system_time == kForever, system_time, std::nullopt,
                   std::nullopt, std::nullopt});
  };
  const auto ledger = TRY(table::read_ledger(table));
  const auto file_states = file_states_of(ledger);
  // A part can be read again, so the same error may be in the ledger twice.
  std::set<std::tuple<std::string_view, uint64_t, std::string_view>> seen;
  for (const auto& entry : ledger) {
    if (entry.kind != LedgerEntry::Error) continue;
    const auto file_state = file_states.find(entry.file);
    if (file_state != file_states.end() && !file_state->second.holds_since(entry.system_time))
      continue;
    if (!seen.emplace(entry.file, entry.record, entry.detail).second) continue;
    const Error error = error_from_json(TRY(parse_json(entry.detail)), ErrorKind::Data);
    add(error, entry.file, entry.record, entry.valid_time, entry.system_time);
  }
  for (const table::Refusal& refusal : TRY(table::read_notes(table)).refusals) {
    const auto add_fault = [&](const Error& error) {
      const bool names_one =
          refusal.files.empty() || std::ranges::contains(refusal.files, error.file);
      add(error, names_one ? error.file : refusal.files.front(), 0, refusal.delivery, kForever);
    };
    add_fault(refusal.error);
    std::ranges::for_each(refusal.further, add_fault);
  }
  return {};
}

// The record itself is left out, since a grant on the metadata gives no right to a table's rows.
void add_error_record(const Json& record, Instant written, duck::InMemoryTable& in_memory) {
  const auto text = [&](const char* member) { return record.value(member, ""); };
  in_memory.add({Cell::unless_empty(text("table")), std::nullopt, Cell::unless_empty(text("uri")),
                 Cell::unless_zero(record.value("line", uint64_t{0})), std::nullopt, text("code"),
                 text("message"), Cell::unless_empty(text("hint")), false, written,
                 Cell::unless_empty(text("dataset")), Cell::unless_empty(text("task")),
                 Cell::unless_empty(text("offset"))});
}

Status add_error_records(store::ObjectStore& store, const std::string& folder,
                         duck::InMemoryTable& in_memory) {
  for (const store::ObjectInfo& file : TRY(store.list(folder, ""))) {
    if (!file.key.ends_with(".jsonl")) continue;
    const std::string lines = TRY(store.get(file.key));
    for (const std::string_view line : split(lines, '\n')) {
      if (line.empty()) continue;
      const auto added = read_json(line, [&](const Json& record) {
        add_error_record(record, file.modified, in_memory);
        return true;
      });
      if (!added) return fail(auto(added.error()).at(store.url(file.key)));
    }
  }
  return {};
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  TRY(for_each_table(scope,
                     [&](const auto&, const auto& table) { return add_errors(table, in_memory); }));
  const auto add = [&](auto& store, const auto& folder) {
    return add_error_records(store, folder, in_memory);
  };
  // A folder that is out of reach is a row, so that it hides no other error.
  for (const Error& error : maintain::for_each_error_folder(scope.workspace(), "", add)) {
    add_error_record({{"uri", error.file},
                      {"code", error.code},
                      {"message", error.message},
                      {"hint", error.hint}},
                     kForever, in_memory);
  }
  return {};
}

}  // namespace

std::vector<Relation> errors_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "errors",
           .headings = {{"table_name"},
                        {"delivery", Type::Timestamp},
                        {"file"},
                        {"line", Type::Bigint},
                        {"record", Type::Bigint},
                        {"code"},
                        {"message"},
                        {"hint"},
                        {"refused", Type::Boolean},
                        {"system_time", Type::Timestamp},
                        {"dataset"},
                        {"task"},
                        {"origin_offset"}},
           .fill = fill}};
}

}  // namespace varve::query
