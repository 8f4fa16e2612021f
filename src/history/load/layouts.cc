#include "history/load/layouts.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/json.h"

namespace varve::history {
namespace {

using ColumnSets = std::map<std::string, std::set<ColumnId>>;

// Of the columns in `layouts`, those that no file of a standing delivery has had.
Result<ColumnSets> unclaimed_columns(const Layouts& layouts, const Table& table,
                                     std::span<const LedgerEntry> ledger,
                                     std::set<Instant> withdrawn) {
  ColumnSets unclaimed;
  for (const auto& [name, ids] : layouts) unclaimed[name].insert_range(ids);
  for (const LedgerEntry& entry : ledger | std::views::reverse) {
    if (unclaimed.empty() || entry.kind == LedgerEntry::Reset) break;
    if (entry.kind == LedgerEntry::Withdraw) withdrawn.insert(entry.valid_time);
    if (entry.kind != LedgerEntry::Load || withdrawn.contains(entry.valid_time)) continue;
    const auto open = unclaimed.find(TRY(lake::FileName::parse(entry.file)).table);
    if (open == unclaimed.end()) continue;
    for (const ColumnId id : TRY(columns_loaded(table, entry))) open->second.erase(id);
    if (open->second.empty()) unclaimed.erase(open);
  }
  return unclaimed;
}

}  // namespace

std::string columns_detail(std::span<const Target> in_file) {
  std::set<ColumnId> ids;
  for (const Target& target : in_file) ids.insert(target.column.first_id());
  ids.erase(0);
  return json_text({{"columns", ids}});
}

Result<std::vector<ColumnId>> columns_loaded(const Table& table, const LedgerEntry& load) {
  if (!load.detail.empty()) {
    return read_json(load.detail, [](const Json& detail) -> std::vector<ColumnId> {
      return detail.at("columns");
    });
  }
  const std::string name = TRY(lake::FileName::parse(load.file)).table;
  const Shape* then = table.shape_at(load.system_time);
  return then != nullptr && then->layouts.contains(name) ? then->layouts.at(name)
                                                         : std::vector<ColumnId>();
}

Status forget_withdrawn_columns(Shape& shape, const Table& table,
                                std::span<const LedgerEntry> ledger,
                                std::span<const Delivery> pending) {
  std::set<Instant> leaving;
  for (const Delivery& delivery : pending) {
    if (delivery.withdrawn) leaving.insert(delivery.time);
  }
  if (!leaving.empty() ||
      std::ranges::contains(ledger, LedgerEntry::Withdraw, &LedgerEntry::kind)) {
    for (const auto& [name, ids] : TRY(unclaimed_columns(shape.layouts, table, ledger, leaving))) {
      std::erase_if(shape.layouts[name], [&](ColumnId id) { return ids.contains(id); });
      if (shape.layouts[name].empty()) shape.layouts.erase(name);
    }
  }
  std::erase_if(shape.columns, [&](const TableColumn& column) {
    return std::ranges::none_of(shape.layouts | std::views::values, [&](const auto& layout) {
      return std::ranges::binary_search(layout, column.first_id());
    });
  });
  return {};
}

}  // namespace varve::history
