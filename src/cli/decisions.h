// --accept and --withdraw.
#pragma once

#include <vector>

#include "cli/command.h"
#include "history/run.h"

namespace varve::cli {

std::vector<Option> decision_options();

// Adds each SOURCE/TABLE@YYYY-MM-DD of those options to the request.
Status add_decisions(const Arguments& arguments, const config::Config& config,
                     history::RunRequest& request);

}  // namespace varve::cli
