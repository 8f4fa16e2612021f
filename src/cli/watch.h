// `varve run --watch`: loading files as they reach the lake.
#pragma once

#include <vector>

#include "cli/command.h"
#include "cli/terminal.h"
#include "history/run.h"

namespace varve::cli {

// --watch and --interval.
std::vector<Option> watch_options();

// Runs `request`, and again for each table whose files change, until SIGINT or SIGTERM. Only a
// fault in the arguments, the settings or the first look at the lake ends it sooner.
Result<Outcome> watch(const Arguments& arguments, const history::Workspace& workspace,
                      const history::RunRequest& request, ProgressBar& bar);

}  // namespace varve::cli
