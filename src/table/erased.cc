#include "table/erased.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"

namespace varve::table {
namespace {

// Returns nothing if `key` has other columns than these erasures, or a value that their types
// cannot hold.
std::optional<Hash128> digest_of_key(const Erasures& erasures, const config::Table& settings,
                                     const std::map<std::string, std::string>& key) {
  if (key.size() != erasures.columns.size()) return {};
  Buffer<char> row;
  for (const Column& column : erasures.columns) {
    const auto given = key.find(fold_name(column.name));
    if (given == key.end()) return {};
    if (given->second.empty()) continue;
    const Type today = settings.declared_type(column.name).value_or(Type{});
    const Type spelled = widens(column.type, today) ? today : column.type;
    const auto cell = parse_cell(spelled, given->second).and_then([&](const std::string& parsed) {
      return convert_cell(parsed, spelled, column.type);
    });
    if (!cell) return {};
    append_cell(row, column.id, *cell);
  }
  return erasures.digest_of(row.bytes());
}

}  // namespace

Result<std::vector<LedgerEntry>> erasures_of(const Table& table,
                                             std::span<const LedgerEntry> ledger,
                                             const config::Table& settings,
                                             const config::Named<std::string>& key) {
  const ColumnLives lives(table.schemas(), settings);
  std::map<std::string, std::string> by_name;
  for (const auto& [name, value] : key) by_name[fold_name(lives.present_name(name))] = value;

  std::vector<LedgerEntry> found;
  for (const Erasures& erasures : TRY(erasures_in(table, ledger, settings))) {
    const std::optional<Hash128> digest = digest_of_key(erasures, settings, by_name);
    if (!digest || !erasures.has(*digest)) continue;
    found.push_back(erasures.entry(LedgerEntry::Erase, *digest));
    for (const LedgerEntry& entry : ledger) {
      if (entry.kind == LedgerEntry::Erase && entry.key == *digest)
        found.back().system_time = entry.system_time;
    }
  }
  std::ranges::sort(found, {}, &LedgerEntry::system_time);
  return found;
}

Result<std::vector<Erasures>> unheard_erasures(const Table& table, const config::Table& settings,
                                               std::span<const LedgerEntry> other_ledger) {
  std::set<Hash128> heard_of;
  for (const LedgerEntry& entry : other_ledger) {
    if (entry.kind == LedgerEntry::Erase) heard_of.insert(entry.key);
  }
  std::vector<Erasures> news = TRY(erasures_in(table, TRY(read_ledger(table)), settings));
  for (Erasures& erasures : news)
    std::erase_if(erasures.digests, [&](Hash128 digest) { return heard_of.contains(digest); });
  std::erase_if(news, [](const Erasures& erasures) { return erasures.digests.empty(); });
  return news;
}

ErasedRows::ErasedRows(const Table& table, const config::Table& settings,
                       std::span<const Erasures> erasures)
    : erasures_(erasures) {
  const ColumnLives lives(table.schemas(), settings);
  for (const Erasures& some : erasures)
    positions_.push_back(stored_positions(table.schemas(), lives, some.columns));
}

bool ErasedRows::operator()(std::string_view values) const {
  for (const auto& [erasures, positions] : std::views::zip(erasures_, positions_)) {
    std::map<size_t, std::optional<std::string>> cells;
    for (Cells cell(values); cell.next();) {
      if (cell.id >= positions.size() || !positions[cell.id]) continue;
      const auto& [position, type] = *positions[cell.id];
      cells[position] = convert_cell(cell.bytes, type, erasures.columns[position].type);
    }
    Buffer<char> row;
    for (const auto& [position, cell] : cells) append_cell(row, position, cell.value_or(""));
    if (erasures.has(erasures.digest_of(row.bytes()))) return true;
  }
  return false;
}

}  // namespace varve::table
