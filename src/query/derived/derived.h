// The relations that are queries over the tables. Each runs as the asking user and at the asking
// query's times, so it needs no grants or history of its own.
#pragma once

#include <vector>

#include "query/relation.h"

namespace varve::query {

// The [views] of varve.toml.
std::vector<Relation> view_relations(const config::Config& config);

// The Data Vault: hubs, satellites, links and point-in-time tables, from keys and references.
std::vector<Relation> vault_relations(const config::Config& config);

// varve.orphans: the periods in which a reference finds no row.
std::vector<Relation> orphans_relation(const config::Config& config);

}  // namespace varve::query
