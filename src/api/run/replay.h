// Building an empty history as if Varve had run each time that a file arrived.
#pragma once

#include <string>
#include <string_view>

#include "maintain/update.h"

namespace varve::api {

// `arrivals` has lines of a lake file's name, a tab, and its time of arrival; `place` is where it
// was read from, for messages. The report has the counts of all the runs and the refusals of the
// last.
Result<maintain::UpdateReport> replay(table::Workspace workspace, maintain::UpdateRequest request,
                                      std::string_view arrivals, const std::string& place);

}  // namespace varve::api
