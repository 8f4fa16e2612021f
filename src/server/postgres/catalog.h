// As much of pg_catalog as psql and the drivers ask for. These are ordinary relations: they hold
// only what the asking user can query, and are read where all of that user's SQL runs.
#pragma once

#include <string_view>
#include <vector>

#include "query/relation.h"

namespace varve::server::postgres {

// This function is a query::Provider.
std::vector<query::Relation> catalog_relations(const config::Config& config);

bool is_catalog_relation(std::string_view name);

}  // namespace varve::server::postgres
