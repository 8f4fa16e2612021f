// The relations that are queries over the tables. Each runs as the asking user and at the asking
// query's times, so it needs no grants or history of its own.
#pragma once

#include <span>
#include <vector>

#include "query/relation.h"

namespace varve::query {

// Returns the [views] of varve.toml.
std::vector<Relation> view_relations(const config::Config& config);

// Returns these views, which must outlive the relations.
std::vector<Relation> relations_of(std::span<const config::View> views);

// Returns the Data Vault's hubs, satellites, links and point-in-time tables, which follow from keys
// and references.
std::vector<Relation> vault_relations(const config::Config& config);

// Returns the vault of these tables, which must outlive the relations.
std::vector<Relation> vault_of(std::span<const config::Table> tables);

// Returns varve.orphans, which lists the periods in which a reference finds no row.
std::vector<Relation> orphans_relation(const config::Config& config);

}  // namespace varve::query
