#include "server/postgres/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "server/postgres/types.h"

namespace varve::server::postgres {
namespace {

using duck::Cell;
using query::Scope;
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;

constexpr Oid kCatalogSchema = 11;
constexpr Oid kOwner = 10;
constexpr Oid kFirstUserOid = 16'384;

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
  query::Listed listed;
  Oid oid;
  Oid schema;
  Oid key_oid;
  // It lists the positions of the key's columns, and is empty unless the user sees them all.
  std::string key;
};

struct Contents {
  std::map<std::string, Oid> schemas;
  std::vector<Entry> entries;
};

std::string key_of(const query::Listed& listed, const config::Config& config) {
  const auto table = std::ranges::find_if(config.tables, [&](const config::Table& one) {
    return one.name.sql_schema() == listed.schema && one.name.sql_table() == listed.name;
  });
  if (table == config.tables.end()) return "";
  std::vector<std::string> positions;
  for (const std::string& name : table->semantics.key) {
    const auto column = std::ranges::find(listed.columns, fold_name(name),
                                          [](const auto& one) { return fold_name(one.name); });
    if (column == listed.columns.end()) return "";
    positions.push_back(fmt::to_string(column - listed.columns.begin() + 1));
  }
  return join(positions, " ");
}

Result<Contents> contents_of(Scope& scope) {
  Contents contents{{{"pg_catalog", kCatalogSchema}}};
  Oids oids;
  for (const query::Listed& listed : TRY(scope.catalog())) {
    Oid& schema = contents.schemas[listed.schema];
    if (schema == 0) schema = oids.take(listed.schema);
    const std::string name = listed.schema + "." + listed.name;
    contents.entries.push_back({listed, oids.take(name), schema, oids.take(name + " key"),
                                key_of(listed, scope.workspace().config)});
  }
  return contents;
}

Result<Rows> schemas(Scope& scope) {
  Rows rows;
  for (const auto& [name, oid] : TRY(contents_of(scope)).schemas) rows.push_back({oid, name});
  return rows;
}

Result<Rows> classes(Scope& scope) {
  Rows rows;
  for (const auto& [listed, oid, schema, key_oid, key] : TRY(contents_of(scope)).entries) {
    rows.push_back({oid, listed.name, schema, listed.is_table ? "r" : "v", listed.columns.size()});
    if (!key.empty()) rows.push_back({key_oid, listed.name + "_pkey", schema, "i", 0});
  }
  return rows;
}

Result<Rows> attributes(Scope& scope) {
  Rows rows;
  for (const Entry& entry : TRY(contents_of(scope)).entries) {
    for (int position = 0; const duck::Field& column : entry.listed.columns) {
      const ColumnType type = column_type(column);
      rows.push_back({entry.oid, column.name, ++position, type.oid, type.modifier, type.size()});
    }
  }
  return rows;
}

Result<Rows> indexes(Scope& scope) {
  Rows rows;
  for (const Entry& entry : TRY(contents_of(scope)).entries) {
    if (!entry.key.empty()) rows.push_back({entry.key_oid, entry.oid, entry.key});
  }
  return rows;
}

template <bool kTables>
Result<Rows> names(Scope& scope) {
  Rows rows;
  for (const query::Listed& listed : TRY(scope.catalog())) {
    if (listed.is_table == kTables) rows.push_back({listed.schema, listed.name});
  }
  return rows;
}

Result<Rows> types(Scope&) {
  Rows rows;
  for (const PgType& type : all_types()) {
    rows.push_back({type.oid, type.name, type.size, 0, type.array, fmt::format("{}in", type.name)});
    rows.push_back(
        {type.array, fmt::format("_{}", type.name), -1, type.oid, 0, "pg_catalog.array_in"});
  }
  return rows;
}

Result<Rows> one_row(Scope&) { return Rows(1); }
Result<Rows> no_rows(Scope&) { return Rows(); }

// Its first columns come from `rows`. The others are the same in every row.
struct Definition {
  struct Column {
    std::string name;
    Type::Kind kind;
    Cell constant = std::nullopt;
  };

  std::string name;
  Result<Rows> (*rows)(Scope&);
  std::vector<Column> columns;
};

Definition::Column text(std::string name, Cell constant = std::nullopt) {
  return {std::move(name), Type::Text, std::move(constant)};
}
Definition::Column number(std::string name, int64_t constant = 0) {
  return {std::move(name), Type::Bigint, constant};
}
Definition::Column flag(std::string name, bool constant = false) {
  return {std::move(name), Type::Boolean, constant};
}

std::vector<Definition> definitions() {
  // clang-format off
  return {
      {"pg_namespace", schemas,
       {number("oid"), text("nspname"), number("nspowner", kOwner), text("nspacl")}},
      {"pg_class", classes,
       {number("oid"), text("relname"), number("relnamespace"), text("relkind"), number("relnatts"),
        number("relowner", kOwner), number("relam"), number("reltype"), number("reloftype"),
        number("reltablespace"), number("reltoastrelid"), number("relchecks"), number("relpages"),
        number("reltuples", -1), flag("relhasindex"), flag("relhasrules"), flag("relhastriggers"),
        flag("relhassubclass"), flag("relrowsecurity"), flag("relforcerowsecurity"),
        flag("relispartition"), text("relpersistence", "p"), text("relreplident", "d"),
        text("relpartbound"), text("relacl"), text("reloptions")}},
      {"pg_attribute", attributes,
       {number("attrelid"), text("attname"), number("attnum"), number("atttypid"),
        number("atttypmod"), number("attlen"), number("attndims"), number("attcollation"),
        number("attstattarget", -1), flag("attnotnull"), flag("atthasdef"), flag("attisdropped"),
        text("attidentity", ""), text("attgenerated", ""), text("attstorage", "p"),
        text("attcompression", ""), text("attacl")}},
      {"pg_index", indexes,
       {number("indexrelid"), number("indrelid"), text("indkey"), flag("indisprimary", true),
        flag("indisunique", true), flag("indisvalid", true), flag("indisclustered")}},
      {"pg_type", types,
       {number("oid"), text("typname"), number("typlen"), number("typelem"), number("typarray"),
        text("typinput"), number("typnamespace", kCatalogSchema), number("typowner", kOwner),
        text("typtype", "b"), text("typdelim", ","), flag("typnotnull"), number("typbasetype"),
        number("typtypmod", -1), number("typrelid"), number("typcollation"), text("typdefault")}},
      {"pg_tables", names<true>,
       {text("schemaname"), text("tablename"), text("tableowner", "varve")}},
      {"pg_views", names<false>,
       {text("schemaname"), text("viewname"), text("viewowner", "varve")}},
      {"pg_database", one_row,
       {number("oid", 1), text("datname", "varve"), number("datdba", kOwner), number("encoding", 6),
        text("datcollate", "C"), text("datctype", "C"), flag("datistemplate"),
        flag("datallowconn", true), number("dattablespace", 1), text("datacl")}},
      {"pg_tablespace", one_row, {number("oid", 1), text("spcname", "pg_default")}},
      {"pg_am", no_rows, {number("oid"), text("amname")}},
      {"pg_attrdef", no_rows, {number("adrelid"), number("adnum"), text("adbin")}},
      {"pg_collation", no_rows, {number("oid"), text("collname")}},
      {"pg_description", no_rows,
       {number("objoid"), number("classoid"), number("objsubid"), text("description")}},
  };
  // clang-format on
}

Status fill(const Definition& definition, Scope& scope, duck::InMemoryTable& in_memory) {
  Rows rows = TRY(definition.rows(scope));
  for (Row& row : rows) {
    while (row.size() < definition.columns.size()) {
      row.push_back(definition.columns[row.size()].constant);
    }
    in_memory.add(row);
  }
  return {};
}

}  // namespace

std::vector<query::Relation> catalog_relations(const config::Config&) {
  std::vector<query::Relation> relations;
  for (const Definition& definition : definitions()) {
    query::Relation& relation = relations.emplace_back("pg_catalog", definition.name);
    for (const auto& column : definition.columns) {
      relation.headings.push_back({column.name, column.kind});
    }
    relation.fill = std::bind_front(fill, definition);
  }
  return relations;
}

bool is_catalog_relation(std::string_view name) {
  return name.starts_with("pg_") && std::ranges::contains(definitions(), name, &Definition::name);
}

}  // namespace varve::server::postgres
