// pg_catalog and information_schema, as PostgreSQL has them. These are ordinary relations: they
// hold only what the asking user can query, and are read where all of that user's SQL runs.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "pg/translate.h"
#include "query/relation.h"

namespace varve::server::postgres {

inline constexpr std::string_view kDatabase = "varve";

// A connection's options have this overlay, so its information_schema names PostgreSQL's types.
inline constexpr std::string_view kOverlay = "pg:";

// This function is a query::Provider.
std::vector<query::Relation> catalog_relations(const config::Config& config);

// Returns the type that PostgreSQL gives to a column of the catalogue, or nothing for any other's.
std::optional<pg::Type> catalog_type(std::string_view schema, std::string_view name, size_t column);

Result<std::vector<pg::Object>> objects_of(query::Scope& scope);

}  // namespace varve::server::postgres
