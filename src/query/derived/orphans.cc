#include <fmt/format.h>

#include "base/text.h"
#include "duck/sql.h"
#include "query/derived/derived.h"
#include "query/derived/versions.h"

namespace varve::query {
namespace {

using duck::identifier;
using duck::literal;

constexpr const char* kNoOrphans =
    "SELECT '' AS table_name, '' AS column_name, '' AS value, '' AS parent_table, "
    "NULL::TIMESTAMPTZ AS valid_from, NULL::TIMESTAMPTZ AS valid_to, '' AS file, "
    "0::BIGINT AS record WHERE false";

// Returns SQL for the periods in which each key that the parent ever had is absent.
std::string gaps_sql(const Versions& parent, const duck::Field& key) {
  return fmt::format(
      "WITH lives AS (SELECT {} AS key, _valid_from AS born, coalesce(_valid_to, {}) AS died FROM "
      "{}) "
      "SELECT key, lag(died, 1, {}) OVER (PARTITION BY key ORDER BY born) AS since, born AS until "
      "FROM lives QUALIFY since < until "
      "UNION ALL SELECT key, max(died), {} FROM lives GROUP BY key",
      identifier(key.name), duck::timestamp(kForever), parent.sql(), duck::timestamp(kBeginning),
      duck::timestamp(kForever));
}

// A version needs its parent for as long as it holds; a log's row, only at its own time.
std::string orphans_sql(const Versions& child, const ForeignKey& reference,
                        const Versions& parent) {
  const bool is_log = child.settings->semantics.mode == config::Mode::Append;
  const std::string versions = fmt::format(
      "SELECT {0}::VARCHAR AS value, {1} AS key, _valid_from AS born, {2} AS died, "
      "_file AS file, _record AS record FROM {3} WHERE {0} IS NOT NULL",
      identifier(reference.column.name), reference.key_sql(),
      is_log ? "_valid_from + INTERVAL 1 MICROSECOND"
             : fmt::format("coalesce(_valid_to, {})", duck::timestamp(kForever)),
      child.sql());
  return fmt::format(
      "SELECT {}, {}, value, {}, greatest(born, since), {}, file, record "
      "FROM ({}) c LEFT JOIN ({}) g ON g.key = c.key "
      "WHERE g.key IS NULL OR (born < until AND died > since)",
      literal(child.settings->name.text()), literal(reference.column.name),
      literal(parent.settings->name.text()),
      is_log ? "NULL" : fmt::format("nullif(least(died, until), {})", duck::timestamp(kForever)),
      versions, gaps_sql(parent, parent.key().front()));
}

Result<std::string> all_orphans_sql(Scope& scope) {
  std::vector<std::string> queries = {kNoOrphans};
  for (const config::Table& table : scope.tables()) {
    for (const auto& [column, target] : table.references) {
      const auto child = TRY(Versions::of(scope, table));
      if (!child || !child->has_lineage) break;
      const auto reference = TRY(ForeignKey::of(scope, *child, column, target));
      const auto parent = reference ? TRY(Versions::of(scope, *reference->parent)) : std::nullopt;
      if (!reference || !parent || parent->key().empty()) continue;
      queries.push_back(orphans_sql(*child, *reference, *parent));
    }
  }
  return join(queries, " UNION ALL ");
}

}  // namespace

std::vector<Relation> orphans_relation(const config::Config&) {
  return {{.schema = "varve", .name = "orphans", .sql = all_orphans_sql}};
}

}  // namespace varve::query
