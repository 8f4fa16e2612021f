#include "query/meta/standing.h"

namespace varve::query {

Status for_each_standing(Scope& scope,
                         const std::function<Status(const config::Table&, const table::Table&,
                                                    const explain::Freshness&)>& take) {
  const Result<lake::Listing> listing = table::list_for(scope.workspace(), {});
  if (!listing) scope.warn(listing.error());
  return for_each_table(scope, [&](const auto& settings, const table::Table& table) -> Status {
    return take(settings, table,
                TRY(explain::read_freshness(scope.workspace(), settings, table,
                                            listing ? &*listing : nullptr)));
  });
}

}  // namespace varve::query
