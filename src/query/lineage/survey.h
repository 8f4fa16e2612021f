// The columns that each view's columns are directly made from.
#pragma once

#include <map>

#include "query/lineage/input.h"
#include "query/relation.h"

namespace varve::query::lineage {

// Covers the views that the asking user can read, and the vault as far as they read it. If `also`
// is one of the vault's tables, as in "vault/hub_s_t", it covers that too.
Result<std::map<ColumnName, Inputs>> survey(Scope& scope, std::string_view also = "");

}  // namespace varve::query::lineage
