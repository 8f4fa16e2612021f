// What the relations of the catalogue hold.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "query/relation.h"

namespace varve::server::postgres {

// It has cells by their columns' names. One for a column that the relation lacks is left out, so a
// row can serve several relations.
using CatalogRow = std::vector<std::pair<std::string_view, duck::Cell>>;

// A relation of what Varve never has, such as triggers, has no rows.
Result<std::vector<CatalogRow>> catalog_rows(std::string_view relation, query::Scope& scope);

}  // namespace varve::server::postgres
