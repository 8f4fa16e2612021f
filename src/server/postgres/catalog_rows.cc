#include "server/postgres/catalog_rows.h"

#include <fmt/format.h>

#include <limits>
#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "pg/values/texts.h"
#include "query/session.h"
#include "server/postgres/catalog.h"
#include "server/postgres/identity.h"

namespace varve::server::postgres {
namespace {

using duck::Cell;
using pg::Oid;
using Rows = std::vector<CatalogRow>;

constexpr Oid kCatalogSchema = 11, kHeap = 2, kBtree = 403, kFirstUserOid = 16'384;

// Derives each oid from a name, so that it stays the same from one query to the next as tables come
// and go.
class Oids {
 public:
  Oid take(std::string_view name) {
    constexpr Oid kRange = std::numeric_limits<int32_t>::max() - kFirstUserOid;
    for (uint64_t seed = 0;; ++seed) {
      const auto oid = static_cast<Oid>(kFirstUserOid + hash64(name, seed) % kRange);
      if (taken_.insert(oid).second) return oid;
    }
  }

 private:
  std::set<Oid> taken_;
};

struct Entry {
  const query::Listed& listed;
  Oid oid;
  Oid schema;
  pg::Object key;
  std::vector<std::string> key_positions;  // It is empty unless the user sees all of the key.

  // Returns the cells by which the views name it, and then `more`.
  [[nodiscard]] CatalogRow row(const CatalogRow& more) const {
    CatalogRow all = more;
    for (const char* name : {"table_schema", "constraint_schema", "schemaname"})
      all.emplace_back(name, listed.schema);
    for (const char* name : {"table_name", "tablename", "viewname", "relname"})
      all.emplace_back(name, listed.name);
    for (const char* name : {"constraint_name", "conname", "indexname"})
      all.emplace_back(name, key.name);
    return all;
  }
};

struct Contents {
  std::string user;
  std::map<std::string, Oid> schemas{{"pg_catalog", kCatalogSchema}};
  std::vector<Entry> entries;
};

// The key's columns are in the order of the settings.
void find_key(Entry& entry, const config::Config& config) {
  const query::Listed& listed = entry.listed;
  const auto table = std::ranges::find_if(config.tables, [&](const config::Table& one) {
    return !listed.key.empty() && one.name.sql_schema() == listed.schema &&
           one.name.sql_table() == listed.name;
  });
  if (table == config.tables.end()) return;
  entry.key.key = listed.key;
  std::ranges::stable_sort(entry.key.key, {}, [&](const std::string& name) {
    return std::ranges::find(table->semantics.key, fold_name(name), fold_name);
  });
  for (const std::string& name : entry.key.key) {
    entry.key_positions.push_back(fmt::to_string(
        std::ranges::find(listed.columns, name, &duck::Field::name) - listed.columns.begin() + 1));
  }
}

Result<Contents> contents_of(query::Scope& scope) {
  Contents contents{scope.options().user.value_or("")};
  Oids oids;
  for (const query::Listed& listed : TRY(scope.catalog())) {
    Oid& schema = contents.schemas[listed.schema];
    if (schema == 0) schema = oids.take(listed.schema);
    const std::string name = listed.schema + "." + listed.name;
    contents.entries.push_back(
        {listed,
         oids.take(name),
         schema,
         {oids.take(name + " key"), listed.schema, listed.name + "_pkey", {}, listed.name}});
    find_key(contents.entries.back(), scope.workspace().config);
  }
  return contents;
}

void add_class(const Entry& entry, const std::string& user, Rows& rows) {
  const bool is_table = entry.listed.is_table, has_key = !entry.key_positions.empty();
  rows.push_back(entry.row({{"oid", entry.oid},
                            {"relnamespace", entry.schema},
                            {"relam", is_table ? kHeap : 0},
                            {"relhasindex", has_key},
                            {"relkind", is_table ? "r" : "v"},
                            {"relnatts", entry.listed.columns.size()},
                            {"relacl", pg::array_text({pg::quote_ident(user) + "=r/varve"})}}));
  if (!has_key) return;
  rows.push_back({{"oid", entry.key.oid},
                  {"relname", entry.key.name},
                  {"relnamespace", entry.schema},
                  {"relam", kBtree},
                  {"relkind", "i"},
                  {"relnatts", entry.key_positions.size()}});
}

CatalogRow column_row(const Entry& entry, Oid relation, const duck::Field& field, size_t position) {
  const pg::Type type = pg::type_of(field);
  const bool is_binary = type.is_whole() || type.is_float();
  const auto when = [](bool holds, int number) {
    return holds ? Cell(number) : Cell(std::nullopt);
  };
  const int bits = type.oid == pg::kFloat4 ? 24 : type.oid == pg::kFloat8 ? 53 : 8 * type.size();
  const pg::KnownType& known = *pg::type_with(type.is_array() ? type.element().oid : type.oid);
  return entry.row(
      {{"attrelid", relation},
       {"attname", field.name},
       {"attnum", position},
       {"atttypid", type.oid},
       {"atttypmod", type.modifier()},
       {"attlen", type.size()},
       {"attndims", type.is_array() ? 1 : 0},
       {"column_name", field.name},
       {"ordinal_position", position},
       {"data_type", type.is_array() ? "ARRAY" : type.name()},
       {"udt_name", fmt::format("{}{}", type.is_array() ? "_" : "", known.name)},
       {"numeric_precision",
        when(is_binary || type.is_declared, is_binary ? bits : type.precision)},
       {"numeric_precision_radix", when(type.category() == 'N', is_binary ? 2 : 10)},
       {"numeric_scale", when(type.is_whole() || type.is_declared, is_binary ? 0 : type.scale)},
       {"datetime_precision", when(type.category() == 'D', type.oid == pg::kDate ? 0 : 6)}});
}

void add_columns(const Entry& entry, const std::string&, Rows& rows) {
  for (size_t position = 0; const duck::Field& field : entry.listed.columns)
    rows.push_back(column_row(entry, entry.oid, field, ++position));
}

void add_key_columns(const Entry& entry, const std::string&, Rows& rows) {
  for (size_t position = 0; const std::string& name : entry.key.key) {
    rows.push_back(column_row(entry, entry.key.oid,
                              *std::ranges::find(entry.listed.columns, name, &duck::Field::name),
                              ++position));
  }
}

void add_key(const Entry& entry, const std::string&, Rows& rows) {
  const size_t size = entry.key_positions.size();
  if (size == 0) return;
  const std::string zeros = join(std::vector<std::string>(size, "0"), " ");
  rows.push_back(entry.row({{"oid", entry.key.oid},
                            {"indexrelid", entry.key.oid},
                            {"conindid", entry.key.oid},
                            {"indrelid", entry.oid},
                            {"conrelid", entry.oid},
                            {"connamespace", entry.schema},
                            {"indnatts", size},
                            {"indnkeyatts", size},
                            {"indkey", join(entry.key_positions, " ")},
                            {"conkey", "{" + join(entry.key_positions, ",") + "}"},
                            {"indcollation", zeros},
                            {"indclass", zeros},
                            {"indoption", zeros},
                            {"indexdef", entry.key.index_definition()},
                            {"constraint_type", "PRIMARY KEY"}}));
}

void add_any(const Entry& entry, const std::string& user, Rows& rows) {
  rows.push_back(entry.row({{"table_type", entry.listed.is_table ? "BASE TABLE" : "VIEW"},
                            {"hasindexes", !entry.key_positions.empty()},
                            {"relid", entry.oid},
                            {"grantee", user}}));
}

template <bool kTables>
void add_if(const Entry& entry, const std::string& user, Rows& rows) {
  if (entry.listed.is_table == kTables) add_any(entry, user, rows);
}

// A relation that stands twice has the rows of both.
constexpr std::pair<std::string_view, void (*)(const Entry&, const std::string&, Rows&)>
    kOfEntries[] = {{"pg_class", add_class},
                    {"pg_attribute", add_columns},
                    {"pg_attribute", add_key_columns},
                    {"pg_constraint", add_key},
                    {"pg_index", add_key},
                    {"pg_indexes", add_key},
                    {"pg_tables", add_if<true>},
                    {"pg_stat_user_tables", add_if<true>},
                    {"pg_views", add_if<false>},
                    {"columns", add_columns},
                    {"constraint_column_usage", add_key_columns},
                    {"key_column_usage", add_key_columns},
                    {"table_constraints", add_key},
                    {"table_privileges", add_any},
                    {"tables", add_any},
                    {"views", add_if<false>}};

Rows types() {
  Rows rows;
  const auto add = [&](CatalogRow row, std::string_view stem) {
    for (const auto& [column, ending] : {std::pair("typinput", "in"),
                                         {"typoutput", "out"},
                                         {"typreceive", "recv"},
                                         {"typsend", "send"}})
      row.emplace_back(column, fmt::format("{}{}", stem, ending));
    rows.push_back(std::move(row));
  };
  for (const pg::KnownType& type : pg::all_types()) {
    // Some drivers choose their readers by these functions' names.
    constexpr Oid kWithGap[] = {pg::kJson, pg::kJsonb,    pg::kNumeric,
                                pg::kUuid, pg::kInterval, pg::kRecord};
    const bool has_gap = type.category == 'D' || std::ranges::contains(kWithGap, type.oid);
    add({{"oid", type.oid},
         {"typname", type.name},
         {"typlen", type.size},
         {"typarray", type.array},
         {"typtype", type.oid == pg::kRecord ? "p" : "b"},
         {"typcategory", std::string(1, type.category == 'O' ? 'N' : type.category)}},
        fmt::format("{}{}", type.name, has_gap ? "_" : ""));
    add({{"oid", type.array},
         {"typname", fmt::format("_{}", type.name)},
         {"typlen", -1},
         {"typelem", type.oid},
         {"typcategory", "A"}},
        "array_");
  }
  return rows;
}

// The console has no connection, and so none of these.
Rows of_connection(std::string_view relation, const query::Options& options) {
  const auto* identity = std::any_cast<std::shared_ptr<const Identity>>(&options.connection);
  Rows rows;
  if (identity == nullptr) return rows;
  if (relation == "pg_cursors") {
    for (const std::string& name : (*identity)->cursors) rows.push_back({{"name", name}});
  } else {
    for (const auto& [name, value] : (*identity)->settings.all())
      rows.push_back({{"name", name}, {"setting", value}});
  }
  return rows;
}

}  // namespace

Result<Rows> catalog_rows(std::string_view relation, query::Scope& scope) {
  if (relation == "pg_type") return types();
  if (relation == "pg_cursors" || relation == "pg_settings")
    return of_connection(relation, scope.options());
  if (relation == "pg_database" || relation == "pg_tablespace" || relation == "character_sets")
    return Rows(1);
  if (relation == "pg_am")
    return Rows{{{"oid", kHeap}, {"amname", "heap"}, {"amtype", "t"}},
                {{"oid", kBtree}, {"amname", "btree"}}};
  // Who else may log in is none of this user's business.
  const Cell user = scope.options().user;
  if (relation == "pg_roles" || relation == "pg_user")
    return Rows{{{"rolname", user}, {"usename", user}}};

  Rows rows;
  if (relation == "pg_namespace" || relation == "schemata") {
    for (const auto& [name, oid] : TRY(contents_of(scope)).schemas) {
      if (relation == "pg_namespace" || oid != kCatalogSchema)
        rows.push_back({{"oid", oid}, {"nspname", name}, {"schema_name", name}});
    }
  }
  for (const auto& [name, add] : kOfEntries) {
    if (name != relation) continue;
    const Contents contents = TRY(contents_of(scope));
    for (const Entry& entry : contents.entries) add(entry, contents.user, rows);
  }
  return rows;
}

Result<std::vector<pg::Object>> objects_of(query::Scope& scope) {
  const Contents contents = TRY(contents_of(scope));
  std::vector<pg::Object> objects;
  for (const auto& [name, oid] : contents.schemas) objects.push_back({oid, name});
  for (const Entry& entry : contents.entries) {
    objects.push_back({entry.oid, entry.listed.schema, entry.listed.name});
    if (!entry.key_positions.empty()) objects.push_back(entry.key);
  }
  return objects;
}

}  // namespace varve::server::postgres
