#include "load/layouts.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/json.h"

namespace varve::load {
namespace {

using ColumnSets = std::map<std::string, std::set<ColumnId>>;

template <class T>
Result<T> member_of(const table::LedgerEntry& load, const char* name, T otherwise) {
  if (load.detail.empty()) return otherwise;
  return read_json(load.detail, [&](const Json& detail) { return detail.value(name, otherwise); });
}

// Returns the columns in `layouts` that no file of a standing delivery has had.
Result<ColumnSets> unclaimed_columns(const table::Layouts& layouts, const table::Table& table,
                                     std::span<const table::LedgerEntry> ledger,
                                     std::set<Instant> withdrawn) {
  ColumnSets unclaimed;
  for (const auto& [name, ids] : layouts) unclaimed[name].insert_range(ids);
  for (const table::LedgerEntry& entry : ledger | std::views::reverse) {
    if (unclaimed.empty() || entry.kind == table::LedgerEntry::Reset) break;
    if (entry.kind == table::LedgerEntry::Withdraw) withdrawn.insert(entry.valid_time);
    if (entry.kind != table::LedgerEntry::Load || withdrawn.contains(entry.valid_time)) continue;
    const std::string name = TRY(lake::FileName::parse(entry.file)).table;
    const auto open =
        unclaimed.find(TRY(member_of(entry, "deletes", false)) ? layout_of_deletes(name) : name);
    if (open == unclaimed.end()) continue;
    // An entry that does not list its file's columns stands for all that the name's files had by
    // then.
    const table::Layouts& then = table.schema_at(entry.system_time)->layouts;
    const auto all = then.contains(open->first) ? then.at(open->first) : std::vector<ColumnId>();
    for (const ColumnId id : TRY(member_of(entry, "columns", all))) open->second.erase(id);
    if (open->second.empty()) unclaimed.erase(open);
  }
  return unclaimed;
}

}  // namespace

std::string load_detail(std::span<const Target> in_file, bool lists_columns, bool only_deletes) {
  Json detail = Json::object();
  std::set<ColumnId> ids;
  for (const Target& target : in_file) {
    if (target.column.id != 0) ids.insert(target.column.first_id());
    if (target.in_file != target.folded) detail["names"][target.in_file] = target.folded;
  }
  if (lists_columns || only_deletes) detail["columns"] = ids;
  if (only_deletes) detail["deletes"] = true;
  return detail.empty() ? "" : json_text(detail);
}

bool has_had_rows(const table::SchemaVersion& schema) {
  return std::ranges::any_of(schema.layouts | std::views::keys,
                             [](const std::string& name) { return !name.contains('.'); });
}

Result<std::map<std::string, std::string>> names_loaded(const table::LedgerEntry& load) {
  return member_of<std::map<std::string, std::string>>(load, "names", {});
}

Status forget_withdrawn_columns(table::SchemaVersion& schema, const table::Table& table,
                                std::span<const table::LedgerEntry> ledger,
                                std::span<const Delivery> pending) {
  std::set<Instant> leaving;
  for (const Delivery& delivery : pending) {
    if (delivery.withdrawn) leaving.insert(delivery.time);
  }
  if (!leaving.empty() ||
      std::ranges::contains(ledger, table::LedgerEntry::Withdraw, &table::LedgerEntry::kind)) {
    for (const auto& [name, ids] : TRY(unclaimed_columns(schema.layouts, table, ledger, leaving))) {
      std::erase_if(schema.layouts[name], [&](ColumnId id) { return ids.contains(id); });
      if (schema.layouts[name].empty()) schema.layouts.erase(name);
    }
  }
  std::erase_if(schema.columns, [&](const table::TableColumn& column) {
    return std::ranges::none_of(schema.layouts | std::views::values, [&](const auto& layout) {
      return std::ranges::binary_search(layout, column.first_id());
    });
  });
  return {};
}

}  // namespace varve::load
