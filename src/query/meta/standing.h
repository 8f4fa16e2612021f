// How each table's deliveries stand, as `varve status` finds them.
#pragma once

#include "explain/freshness.h"
#include "query/relation.h"

namespace varve::query {

// Calls `take` for each table of varve.toml. If the lake is out of reach it warns, and goes by the
// histories alone.
Status for_each_standing(Scope& scope,
                         const std::function<Status(const config::Table&, const table::Table&,
                                                    const explain::Freshness&)>& take);

}  // namespace varve::query
