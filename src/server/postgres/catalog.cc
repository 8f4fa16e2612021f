#include "server/postgres/catalog.h"

#include <map>

#include "base/text.h"
#include "server/postgres/catalog_rows.h"

namespace varve::server::postgres {
namespace {

// A line that starts at the margin names a relation. Its columns follow, each as name:type, and
// with =value if a row that says nothing of it has more than NULL, 0 or false. An oid needs no
// type.
constexpr std::string_view kDefinitions =
#include "server/postgres/catalog.txt"
    ;

struct CatalogColumn {
  std::string_view name;
  pg::Type type;
  Type::Kind stored;
  duck::Cell usual;
};

using Definitions = std::map<std::string, std::vector<CatalogColumn>, std::less<>>;

CatalogColumn column_of(std::string_view text, bool has_zeros) {
  const size_t equals = std::min(text.find('='), text.size());
  const size_t colon = std::min(text.find(':'), equals);
  std::string_view type_name = colon < equals ? text.substr(colon + 1, equals - colon - 1) : "oid";
  const bool is_array = type_name.ends_with("[]");
  const pg::KnownType& known = *pg::type_named(type_name.substr(0, type_name.find('[')));
  CatalogColumn column{
      text.substr(0, colon), {is_array ? known.array : known.oid}, Type::Text, std::nullopt};
  const bool is_given = equals < text.size();
  const std::string_view given = is_given ? text.substr(equals + 1) : "";
  const char category = column.type.category();
  if (category == 'B') {
    column.stored = Type::Boolean;
    column.usual = is_given;
  } else if (category == 'N' || category == 'O') {
    column.stored = Type::Bigint;
    if (is_given || has_zeros) column.usual = parse_integer(given).value_or(0);
  } else if (category == 'D') {
    column.stored = Type::Timestamp;
  } else if (is_given) {
    column.usual = given;
  }
  return column;
}

// The keys have the form schema.name.
const Definitions& definitions() {
  static const Definitions kAll = [] {
    Definitions all;
    std::string name;
    for (const std::string_view line : split(kDefinitions, '\n')) {
      if (!line.starts_with(' ')) name = line;
      for (const std::string_view column :
           line.starts_with(' ') ? split(trim(line), ' ') : std::vector<std::string_view>())
        all[name].push_back(column_of(column, name.starts_with("pg_catalog")));
    }
    return all;
  }();
  return kAll;
}

Status fill(const Definitions::value_type& definition, query::Scope& scope,
            duck::InMemoryTable& table) {
  const auto& [name, columns] = definition;
  for (const CatalogRow& row : TRY(catalog_rows(name.substr(name.find('.') + 1), scope))) {
    std::vector<duck::Cell> cells;
    for (const CatalogColumn& column : columns) {
      const auto own = std::ranges::find(row, column.name, &CatalogRow::value_type::first);
      cells.push_back(own != row.end() ? own->second : column.usual);
    }
    table.add(cells);
  }
  return {};
}

}  // namespace

std::vector<query::Relation> catalog_relations(const config::Config&) {
  std::vector<query::Relation> relations;
  for (const auto& definition : definitions()) {
    const auto parts = split(definition.first, '.');
    const std::string schema =
        std::string(parts[0] == "pg_catalog" ? "" : kOverlay).append(parts[0]);
    query::Relation& relation = relations.emplace_back(schema, std::string(parts[1]));
    for (const CatalogColumn& column : definition.second)
      relation.headings.push_back({std::string(column.name), column.stored});
    relation.fill = std::bind_front(fill, std::cref(definition));
  }
  return relations;
}

std::optional<pg::Type> catalog_type(std::string_view schema, std::string_view name,
                                     size_t column) {
  const auto found = definitions().find(std::string(schema).append(".").append(name));
  return found == definitions().end() ? std::nullopt : std::optional(found->second.at(column).type);
}

}  // namespace varve::server::postgres
