// docs/vault.md gives the columns, and what the hashes are of. Users keep those, so they are fixed.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/origin.h"
#include "base/text.h"
#include "duck/sql.h"
#include "query/derived/derived.h"
#include "query/derived/versions.h"

namespace varve::query {
namespace {

using duck::identifier;
using duck::literal;

// Escapes a value, so that no other value and no run of values has the same text.
std::string hash_part(const std::string& value) {
  return fmt::format(
      R"(coalesce(replace(replace(replace(({})::VARCHAR, '\', '\\'), '|', '\|'), '^', '\^'), '^^'))",
      value);
}

std::string hash_sql(std::span<const std::string> values) {
  std::vector<std::string> parts;
  for (const std::string& value : values) parts.push_back(hash_part(value));
  return fmt::format("md5({})", join(parts, " || '||' || "));
}

// NULLs are left out, so that a new column changes no row's hash, and so are origins, which are not
// data. A column goes by its first name, so that renaming it changes no hash either.
std::string hash_diff_sql(const Versions& versions, std::span<const std::string> columns) {
  std::multimap<std::string, const duck::Field*> by_name;
  for (const duck::Field& field : versions.own) {
    if (!std::ranges::contains(columns, field.name) || origin::is_column(fold_name(field.name)))
      continue;
    by_name.emplace(fold_name(versions.column_of(field).first_name), &field);
  }
  std::vector<std::string> parts = {"NULL"};
  for (const auto& [name, field] : by_name) {
    parts.push_back(fmt::format("CASE WHEN {} IS NOT NULL THEN {} || {} END",
                                identifier(field->name), literal(name + "="),
                                hash_part(versions.text_sql(*field))));
  }
  return fmt::format("md5(concat_ws('||', {}))", join(parts));
}

// A value that cannot be a key of the parent's still has a hash, which no hub has.
std::string parent_key_sql(const Versions& child, const ForeignKey& reference) {
  return fmt::format("coalesce({}, {})",
                     reference.parent_key.stable_text_sql("(" + reference.key_sql() + ")"),
                     child.text_sql(reference.column));
}

// One table's part of the vault, as the asking user has it.
class Vault {
 public:
  static Result<Vault> of(Scope& scope, const config::Table& settings, const std::string& name) {
    auto versions = TRY(Versions::of(scope, settings));
    if (!versions || versions->key().empty()) return fail(absent(name));
    return Vault(scope, *std::move(versions), name);
  }

  [[nodiscard]] Result<std::string> hub() const {
    return fmt::format(
        "SELECT {} AS hash_key, {}, min(_valid_from) AS load_date, {} {} GROUP BY ALL",
        hash_sql(key_), renamed(key_names_), record_source(), from());
  }

  [[nodiscard]] Result<std::string> satellite() const {
    std::vector<std::string> others;
    for (const duck::Field& field : versions_.own) {
      if (!std::ranges::contains(key_names_, field.name)) others.push_back(field.name);
    }
    std::vector<std::string> columns = {
        hash_sql(key_) + " AS hash_key", "_valid_from AS load_date", "_valid_to AS load_end_date",
        hash_diff_sql(versions_, others) + " AS hash_diff", record_source()};
    if (versions_.has_lineage) columns.emplace_back("_file AS record_file");
    if (!others.empty()) columns.push_back(renamed(others));
    return fmt::format("SELECT {} {}", join(columns), from());
  }

  [[nodiscard]] Result<std::string> link(const std::string& column,
                                         const config::TableName& parent) const {
    const auto reference = TRY(ForeignKey::of(*scope_, versions_, column, parent));
    if (!reference) return fail(absent(name_));
    std::vector<std::string> both = key_;
    both.push_back(parent_key_sql(versions_, *reference));
    return fmt::format(
        "SELECT {} AS hash_key, {} AS hub_hash_key, {} AS parent_hash_key, "
        "min(_valid_from) AS load_date, {} {} AND {} IS NOT NULL GROUP BY ALL",
        hash_sql(both), hash_sql(key_), hash_sql({&both.back(), 1}), record_source(), from(),
        identifier(reference->column.name));
  }

  // Returns SQL that gives, for each day, the satellite's row and the rows that it refers to.
  [[nodiscard]] Result<std::string> point_in_time() const {
    std::vector<std::string> own = {periods()}, changes = {"FROM own SELECT since, until"};
    std::string columns, joins;
    for (const auto& [column, target] : versions_.settings->references) {
      const auto reference = TRY(ForeignKey::of(*scope_, versions_, column, target));
      if (!reference) continue;
      const auto parent = Vault::of(*scope_, *reference->parent, name_);
      if (!parent && parent.error().kind != ErrorKind::Usage) return fail(parent.error());
      if (!parent) continue;
      const std::string alias = fmt::format("p{}", own.size()),
                        key = parent_key_sql(versions_, *reference);
      const std::string rows = fmt::format("(SELECT {} {})", parent->periods(), parent->from());
      own.push_back(fmt::format("CASE WHEN {} IS NOT NULL THEN {} END AS {}_key",
                                identifier(reference->column.name), hash_sql({&key, 1}), alias));
      changes.push_back("SELECT since, until FROM " + rows);
      columns += fmt::format(", own.{0}_key AS {1}, {0}.since AS {2}", alias,
                             identifier(column + "_hash_key"), identifier(column + "_load_date"));
      joins += fmt::format(
          " LEFT JOIN {1} {0} ON {0}.hash_key = own.{0}_key AND {0}.since <= day "
          "AND {0}.until > day",
          alias, rows);
    }
    return fmt::format(
        "WITH own AS (SELECT {} {}), days AS ({}) "
        "SELECT own.hash_key, day AS snapshot_date, own.since AS load_date{} "
        "FROM days JOIN own ON own.since <= day AND own.until > day{}",
        join(own), from(), days_sql(join(changes, " UNION ALL ")), columns, joins);
  }

 private:
  Vault(Scope& scope, Versions versions, std::string name)
      : scope_(&scope), versions_(std::move(versions)), name_(std::move(name)) {
    for (const duck::Field& field : versions_.key()) {
      key_names_.push_back(field.name);
      key_.push_back(versions_.text_sql(field));
    }
  }

  // This is the same error as for any name that the user cannot see.
  static Error absent(const std::string& name) {
    return usage_error("unknown-table", "there is no table " + in_quotes("vault." + name),
                       "write source.table; SHOW TABLES lists what there is");
  }

  static std::string renamed(std::span<const std::string> columns) {
    const std::string taken[] = {"hash_key",  "load_date",     "load_end_date",
                                 "hash_diff", "record_source", "record_file"};
    std::vector<std::string> names = duck::distinct_names(columns, taken);
    for (size_t i = 0; i < names.size(); ++i) {
      names[i] = identifier(columns[i]) + " AS " + identifier(names[i]);
    }
    return join(names);
  }

  [[nodiscard]] std::string record_source() const {
    return literal(versions_.settings->name.text()) + " AS record_source";
  }

  [[nodiscard]] std::string periods() const {
    return fmt::format("{} AS hash_key, _valid_from AS since, coalesce(_valid_to, {}) AS until",
                       hash_sql(key_), duck::timestamp(kForever));
  }

  // Returns a FROM clause that ends in a WHERE. A row whose key is hidden from the user is no
  // entity of theirs.
  [[nodiscard]] std::string from() const {
    std::string sql = fmt::format("FROM {} WHERE ({} IS NOT NULL)", versions_.sql(),
                                  join(key_, " IS NOT NULL OR "));
    if (const auto valid = scope_->times().valid)
      sql += " AND _valid_from <= " + duck::timestamp(*valid);
    return sql;
  }

  // Returns SQL for each midnight from the first of these periods' ends to the first that all of
  // them have reached.
  [[nodiscard]] std::string days_sql(const std::string& periods) const {
    return fmt::format(
        "SELECT unnest(generate_series(date_trunc('day', min(since)), "
        "least(max(if(until = {0}, since, until)) + to_microseconds(86399999999), {1}), "
        "INTERVAL 1 DAY)) AS day FROM ({2})",
        duck::timestamp(kForever), duck::timestamp(scope_->times().valid.value_or(kForever)),
        periods);
  }

  Scope* scope_;
  Versions versions_;
  std::string name_;
  std::vector<std::string> key_names_;
  std::vector<std::string> key_;  // It holds SQL for the key's values, as text.
};

}  // namespace

std::vector<Relation> vault_relations(const config::Config& config) {
  return vault_of(config.tables);
}

std::vector<Relation> vault_of(std::span<const config::Table> tables) {
  using Build = std::function<Result<std::string>(const Vault&)>;
  std::vector<std::string> names;
  std::vector<std::pair<const config::Table*, Build>> builds;
  for (const config::Table& table : tables) {
    if (table.semantics.key.empty()) continue;
    const std::string stem = table.name.sql_schema() + "_" + table.name.sql_table();
    const auto add = [&](std::string name, Build build) {
      names.push_back(std::move(name));
      builds.emplace_back(&table, std::move(build));
    };
    add("hub_" + stem, &Vault::hub);
    add("sat_" + stem, &Vault::satellite);
    add("pit_" + stem, &Vault::point_in_time);
    for (const auto& [column, parent] : table.references) {
      add(fmt::format("link_{}_{}", stem, column),
          [&](const Vault& vault) { return vault.link(column, parent); });
    }
  }

  // a_b/c and a/b_c would have the same names.
  names = duck::distinct_names(names);
  std::vector<Relation> relations;
  relations.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    relations.push_back({.schema = "vault",
                         .name = names[i],
                         .sql = [name = names[i], part = builds[i]](Scope& scope) {
                           return Vault::of(scope, *part.first, name).and_then(part.second);
                         }});
  }
  return relations;
}

}  // namespace varve::query
