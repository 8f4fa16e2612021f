#include "table/erasure.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "table/identity.h"

namespace varve::table {
namespace {

// `schema` must be the schema version at the entry's time, since the entry uses its names.
Erasures erasures_from(const Json& detail, const Table& table, const SchemaVersion* schema,
                       const ColumnLives& lives) {
  Erasures erasures{.table_id = detail.value("table", table.snapshot().metadata.id)};
  for (const Json& column : detail.at("columns")) {
    const std::string name = column.at("name");
    const TableColumn* then = schema != nullptr ? schema->find(name) : nullptr;
    erasures.columns.push_back(
        {static_cast<ColumnId>(erasures.columns.size()),
         then != nullptr ? lives.present_name(lives.of(*then)) : lives.present_name(name),
         Type::parse(column.at("type").get<std::string>()).value_or(Type{})});
  }
  return erasures;
}

}  // namespace

Hash128 Erasures::digest_of(std::string_view cells) const {
  return hash128(cells, hash64(table_id));
}

bool Erasures::has(Hash128 digest) const { return std::ranges::binary_search(digests, digest); }

LedgerEntry Erasures::entry(LedgerEntry::Kind kind, Hash128 digest) const {
  Json described = Json::array();
  for (const Column& column : columns) {
    described.push_back({{"name", column.name}, {"type", column.type.name()}});
  }
  return {.kind = kind,
          .key = digest,
          .detail = json_text({{"columns", described}, {"table", table_id}})};
}

Result<std::vector<Erasures>> erasures_in(const Table& table, std::span<const LedgerEntry> ledger,
                                          const config::Table& settings) {
  struct Group {
    Erasures erasures;
    std::set<Hash128> standing;
  };
  // The keys are the entries' detail, rewritten under the present names.
  std::map<std::string, Group> groups;
  std::map<std::pair<std::string_view, const SchemaVersion*>, Group*> group_of;
  std::optional<ColumnLives> lives;
  for (const LedgerEntry& entry : ledger) {
    if (entry.kind != LedgerEntry::Erase && entry.kind != LedgerEntry::Lift) continue;
    if (!lives) lives.emplace(table.schemas(), settings);
    const SchemaVersion* schema = table.schema_at(entry.system_time);
    Group*& group = group_of[{entry.detail, schema}];
    if (group == nullptr) {
      const Erasures named = TRY(read_json(entry.detail, [&](const Json& detail) {
        return erasures_from(detail, table, schema, *lives);
      }));
      group = &groups[fold_name(named.entry(entry.kind, {}).detail)];
      group->erasures = named;
    }
    if (entry.kind == LedgerEntry::Erase) group->standing.insert(entry.key);
    if (entry.kind == LedgerEntry::Lift) group->standing.erase(entry.key);
  }
  std::vector<Erasures> all;
  for (auto& [detail, group] : groups) {
    group.erasures.digests.assign_range(group.standing);
    if (!group.standing.empty()) all.push_back(std::move(group.erasures));
  }
  return all;
}

}  // namespace varve::table
