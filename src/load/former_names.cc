#include "load/former_names.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "load/layouts.h"

namespace varve::load {
namespace {

// Returns the former names that today's settings alone would give the wrong meaning.
std::set<std::string> names_in_doubt(std::span<const table::SchemaVersion> schemas,
                                     const table::ColumnLives& lives,
                                     const config::Table& settings) {
  std::set<std::string> names;
  for (const table::SchemaVersion& schema : schemas)
    names.insert_range(schema.excluded_names | std::views::keys);
  for (const table::ColumnLife& life : lives.all()) {
    for (const std::string& name : life.last.former_names) {
      const std::string today = fold_name(settings.resolve_alias(name));
      if (today == fold_name(lives.present_name(life))) continue;
      const bool is_reused = std::ranges::any_of(lives.all(), [&](const table::ColumnLife& other) {
        return &other != &life && (fold_name(other.last.name) == name ||
                                   std::ranges::contains(other.last.former_names, name));
      });
      // Declaring a former name, or making it another's alias, says that it was another column all
      // along, and so undoes a rename.
      const bool is_declared = settings.declared_type(name) ||
                               std::ranges::contains(settings.semantics.key, name, fold_name);
      if (is_reused || (today == name && !is_declared)) names.insert(name);
    }
  }
  return names;
}

// Returns what today's settings call the column that went by `name` in the first of `schemas`. An
// excluded column has no identity, so it is followed from schema to schema until one of them stores
// it.
std::string name_today(std::string name, std::span<const table::SchemaVersion> schemas,
                       const table::ColumnLives& lives, const config::Table& settings) {
  for (const table::SchemaVersion& schema : schemas) {
    if (std::ranges::contains(schema.semantics.exclude, name, fold_name)) continue;
    const auto excluded = schema.excluded_names.find(name);
    if (excluded != schema.excluded_names.end()) name = fold_name(excluded->second);
    if (const table::TableColumn* column = schema.find(name))
      return lives.present_name(lives.of(*column));
    if (excluded != schema.excluded_names.end()) continue;
    for (const table::TableColumn& column : schema.columns) {
      if (std::ranges::contains(column.former_names, name))
        return lives.present_name(lives.of(column));
    }
  }
  return settings.resolve_alias(name);
}

}  // namespace

Result<std::map<std::string, LoadedNames>> former_names_by_file(
    const table::Table& table, std::span<const table::LedgerEntry> ledger,
    const table::ColumnLives& lives, const config::Table& settings) {
  std::map<std::string, LoadedNames> by_file;
  const std::set<std::string> in_doubt = names_in_doubt(table.schemas(), lives, settings);
  if (in_doubt.empty()) return by_file;
  for (const table::LedgerEntry& entry : ledger | std::views::reverse) {
    if (entry.kind != table::LedgerEntry::Load) continue;
    const auto [file, is_latest] = by_file.try_emplace(entry.file, entry.stamp, entry.checksum);
    if (!is_latest) continue;
    const FormerNames read_as = TRY(names_loaded(entry));
    const std::span schemas(table.schema_at(entry.system_time), &table.schemas().back() + 1);
    for (const std::string& name : in_doubt) {
      const std::string& then = read_as.contains(name) ? read_as.at(name) : name;
      file->second.names[name] = name_today(then, schemas, lives, settings);
    }
  }
  return by_file;
}

Result<FormerNames> former_names_in(store::ObjectReader& object, const Part& part,
                                    const std::map<std::string, LoadedNames>& by_file) {
  const auto loaded = by_file.find(part.file);
  if (loaded == by_file.end()) return FormerNames();
  const auto& [stamp, checksum, names] = loaded->second;
  const std::string& now = object.info().stamp;
  const bool is_same = now == stamp || (now == part.stamp && part.checksum == checksum) ||
                       TRY(store::checksum_of(object)) == checksum;
  return is_same ? names : FormerNames();
}

}  // namespace varve::load
