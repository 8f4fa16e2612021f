// The metadata tables whose rows come from rooms that query/ cannot see.
#pragma once

#include <vector>

#include "query/relation.h"

namespace varve::api {

// Returns varve.alerts, varve.pulls and varve.published.
std::vector<query::Relation> outward_relations(const config::Config& config);

}  // namespace varve::api
