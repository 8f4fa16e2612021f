// The standard's catalogue, holding what the asking user can query. SHOW TABLES reads it too.
#include <set>

#include "query/relation.h"

namespace varve::query {
namespace {

constexpr const char* kSchema = "information_schema";
constexpr const char* kCatalog = "varve";

Status fill_schemata(Scope& scope, duck::InMemoryTable& in_memory) {
  std::set<std::string> schemas;
  for (const auto& listed : TRY(scope.catalog())) schemas.insert(listed.schema);
  for (const auto& schema : schemas) in_memory.add({kCatalog, schema});
  return {};
}

Status fill_tables(Scope& scope, duck::InMemoryTable& in_memory) {
  for (const auto& listed : TRY(scope.catalog())) {
    in_memory.add({kCatalog, listed.schema, listed.name, listed.is_table ? "BASE TABLE" : "VIEW"});
  }
  return {};
}

Status fill_columns(Scope& scope, duck::InMemoryTable& in_memory) {
  for (const auto& listed : TRY(scope.catalog())) {
    for (size_t position = 0; const auto& column : listed.columns) {
      const auto if_decimal = [&](int number) {
        return column.kind == duck::Kind::Decimal ? std::optional(number) : std::nullopt;
      };
      in_memory.add({kCatalog, listed.schema, listed.name, column.name, ++position, std::nullopt,
                     "YES", column.type_name(), std::nullopt, if_decimal(column.precision),
                     if_decimal(column.scale)});
    }
  }
  return {};
}

}  // namespace

std::vector<Relation> information_schema(const config::Config&) {
  return {
      {kSchema, "schemata", {{"catalog_name"}, {"schema_name"}}, fill_schemata},
      {kSchema,
       "tables",
       {{"table_catalog"}, {"table_schema"}, {"table_name"}, {"table_type"}},
       fill_tables},
      {kSchema,
       "columns",
       {{"table_catalog"},
        {"table_schema"},
        {"table_name"},
        {"column_name"},
        {"ordinal_position", Type::Bigint},
        {"column_default"},
        {"is_nullable"},
        {"data_type"},
        {"character_maximum_length", Type::Bigint},
        {"numeric_precision", Type::Bigint},
        {"numeric_scale", Type::Bigint}},
       fill_columns},
  };
}

}  // namespace varve::query
