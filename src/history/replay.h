// Building an empty history as if Varve had run each time that a file arrived.
#pragma once

#include <string>
#include <string_view>

#include "history/run.h"

namespace varve::history {

// `arrivals` has lines of a lake file's name, a tab, and its time of arrival; `place` is where it
// was read from, for messages. The report has the counts of all the runs and the refusals of the
// last.
Result<RunReport> replay(Workspace workspace, RunRequest request, std::string_view arrivals,
                         const std::string& place);

}  // namespace varve::history
