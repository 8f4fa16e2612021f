#include "history/load/former_names.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "history/load/layouts.h"

namespace varve::history {
namespace {

// The former names that today's settings alone would give the wrong meaning.
std::set<std::string> names_in_doubt(const ColumnLives& lives, const config::Table& settings) {
  std::set<std::string> names;
  for (const ColumnLife& life : lives.all()) {
    for (const std::string& name : life.last.former_names) {
      const std::string today = fold_name(settings.resolve_alias(name));
      if (today == fold_name(lives.present_name(life))) continue;
      const bool is_reused = std::ranges::any_of(lives.all(), [&](const ColumnLife& other) {
        return &other != &life && (fold_name(other.last.name) == name ||
                                   std::ranges::contains(other.last.former_names, name));
      });
      // Declaring a former name, or making it another's alias, says that it was another column all
      // along, and so undoes a rename.
      if (is_reused || (today == name && !settings.mentions(name))) names.insert(name);
    }
  }
  return names;
}

// Null if the shape had no such column, as when it was excluded.
const TableColumn* column_then(const Shape& shape, const std::string& name) {
  if (const TableColumn* column = shape.find(name)) return column;
  const auto found = std::ranges::find_if(shape.columns, [&](const TableColumn& column) {
    return std::ranges::contains(column.former_names, name);
  });
  return found == shape.columns.end() ? nullptr : &*found;
}

}  // namespace

Result<std::map<std::string, LoadedNames>> former_names_by_file(const Table& table,
                                                                std::span<const LedgerEntry> ledger,
                                                                const ColumnLives& lives,
                                                                const config::Table& settings) {
  std::map<std::string, LoadedNames> by_file;
  const std::set<std::string> in_doubt = names_in_doubt(lives, settings);
  if (in_doubt.empty()) return by_file;
  for (const LedgerEntry& entry : ledger | std::views::reverse) {
    if (entry.kind != LedgerEntry::Load) continue;
    const auto [file, is_latest] = by_file.try_emplace(entry.file, entry.stamp, entry.checksum);
    if (!is_latest) continue;
    const FormerNames read_as = TRY(names_loaded(entry));
    for (const std::string& name : in_doubt) {
      const std::string& then = read_as.contains(name) ? read_as.at(name) : name;
      const TableColumn* column = column_then(*table.shape_at(entry.system_time), then);
      file->second.names[name] = column != nullptr ? lives.present_name(lives.of(*column)) : then;
    }
  }
  return by_file;
}

}  // namespace varve::history
