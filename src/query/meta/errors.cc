// varve.errors: the bad values and records in what is loaded, and the deliveries that are refused.
#include <algorithm>
#include <set>

#include "base/json.h"
#include "history/ledger.h"
#include "history/notes.h"
#include "query/meta/standing.h"
#include "query/relation.h"

namespace varve::query {
namespace {

using duck::Cell;
using history::LedgerEntry;

Status add_errors(const history::Table& table, duck::Sheet& sheet) {
  const auto add = [&](const Error& error, const std::string& file, uint64_t record,
                       Instant delivery, Instant system_time) {
    sheet.add({table.name().text(), delivery, Cell::unless_empty(file),
               Cell::unless_zero(error.line), Cell::unless_zero(record), error.code, error.message,
               error.hint, system_time == kForever, system_time});
  };
  const auto ledger = TRY(history::read_ledger(table));
  const auto standings = standings_of(ledger);
  std::set<std::tuple<std::string_view, uint64_t, std::string_view>>
      seen;  // A part can be read again.
  for (const auto& entry : ledger) {
    if (entry.kind != LedgerEntry::Error) continue;
    const auto standing = standings.find(entry.file);
    if (standing != standings.end() && !standing->second.holds_since(entry.system_time)) continue;
    if (!seen.emplace(entry.file, entry.record, entry.detail).second) continue;
    const Error error = error_from_json(TRY(parse_json(entry.detail)), ErrorKind::Data);
    add(error, entry.file, entry.record, entry.valid_time, entry.system_time);
  }
  for (const auto& [delivery, files, error] : TRY(history::read_notes(table)).refusals) {
    const bool names_one = files.empty() || std::ranges::contains(files, error.file);
    add(error, names_one ? error.file : files.front(), 0, delivery, kForever);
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
                        {"system_time", Type::Timestamp}},
           .fill = [](Scope& scope, duck::Sheet& sheet) {
             return for_each_table(scope, [&](const auto&, const history::Table& table) {
               return add_errors(table, sheet);
             });
           }}};
}

}  // namespace varve::query
