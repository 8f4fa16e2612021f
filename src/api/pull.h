// Pulling, for the calls that do it before they load.
#pragma once

#include "api/state.h"
#include "base/json.h"

namespace varve::api {

// Tables that have no source are passed over. It is an error if none has one.
Result<PullReport> pull(const State& project, const PullRequest& request, const Control& control);

Json pull_to_json(const PullReport& report);

}  // namespace varve::api
