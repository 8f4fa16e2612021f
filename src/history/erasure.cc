#include "history/erasure.h"

#include <algorithm>
#include <map>

#include "base/json.h"

namespace varve::history {
namespace {

std::vector<Column> columns_from(const Json& detail) {
  std::vector<Column> columns;
  for (const Json& column : detail.at("columns")) {
    const auto type = Type::parse(column.at("type").get<std::string>());
    columns.push_back(
        {static_cast<ColumnId>(columns.size()), column.at("name"), type.value_or(Type{})});
  }
  return columns;
}

}  // namespace

Hash128 erasure_digest(const std::string& table_id, std::string_view cells) {
  return hash128(cells, hash64(table_id));
}

LedgerEntry erasure_entry(std::span<const Column> columns, Hash128 digest) {
  Json described = Json::array();
  for (const Column& column : columns) {
    described.push_back({{"name", column.name}, {"type", column.type.name()}});
  }
  return {.kind = LedgerEntry::Erase, .key = digest, .detail = json_text({{"columns", described}})};
}

Result<std::vector<Erasures>> erasures_in(std::span<const LedgerEntry> ledger) {
  std::map<std::string_view, std::vector<Hash128>> by_detail;
  for (const LedgerEntry& entry : ledger) {
    if (entry.kind == LedgerEntry::Erase) by_detail[entry.detail].push_back(entry.key);
  }
  std::vector<Erasures> all;
  for (auto& [detail, digests] : by_detail) {
    std::ranges::sort(digests);
    all.push_back({TRY(read_json(detail, columns_from)), std::move(digests)});
  }
  return all;
}

}  // namespace varve::history
