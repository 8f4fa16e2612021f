#include "history/load/former_names.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "history/load/layouts.h"

namespace varve::history {
namespace {

struct Renaming {
  std::string name;  // Folded.
  const ColumnLife* column;
  const ColumnLife* taken_by;  // The column that has had the name since; null if none has.
};

std::vector<Renaming> renamings_without_alias(const ColumnLives& lives,
                                              const config::Table& settings) {
  std::vector<Renaming> found;
  for (const ColumnLife& life : lives.all()) {
    for (const std::string& name :
         life.is_current ? life.last.former_names : std::vector<std::string>()) {
      if (fold_name(settings.resolve_alias(name)) == fold_name(lives.present_name(life))) continue;
      const ColumnLife* holder = lives.find(name);
      // Declaring a former name says that it was another column all along, and so undoes a rename.
      if (holder == &life && settings.mentions(name)) continue;
      found.push_back({name, &life, holder == &life ? nullptr : holder});
    }
  }
  return found;
}

}  // namespace

Result<std::map<std::string, FormerNames>> former_names_by_file(const Table& table,
                                                                std::span<const LedgerEntry> ledger,
                                                                const ColumnLives& lives,
                                                                const config::Table& settings) {
  std::map<std::string, FormerNames> by_file;
  const std::vector<Renaming> renamings = renamings_without_alias(lives, settings);
  if (renamings.empty()) return by_file;
  std::map<ColumnId, const ColumnLife*> life_of;
  for (const Shape& shape : table.shapes()) {
    for (const TableColumn& column : shape.columns) life_of[column.first_id()] = &lives.of(column);
  }
  for (const LedgerEntry& entry : ledger | std::views::reverse) {
    if (entry.kind != LedgerEntry::Load) continue;
    const auto [names, is_latest] = by_file.try_emplace(entry.file);
    if (!is_latest) continue;
    std::set<const ColumnLife*> had;
    for (const ColumnId id : TRY(columns_loaded(table, entry))) had.insert(life_of[id]);
    had.erase(nullptr);
    for (const auto& [name, column, taken_by] : renamings) {
      if (had.contains(column) && !had.contains(taken_by))
        names->second[name] = lives.present_name(*column);
    }
  }
  return by_file;
}

}  // namespace varve::history
