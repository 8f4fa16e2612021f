// What the commands that load have in common: their options, progress bar and summary.
#pragma once

#include <string>

#include "cli/command.h"
#include "cli/terminal.h"
#include "history/run.h"

namespace varve::cli {

// TABLE..., --plan, --reason, --memory-limit and --json.
std::vector<Option> loading_options();

// From those options. The bar must outlive the request.
Result<history::RunRequest> run_request(const Arguments& arguments, ProgressBar& bar);

// Warnings, refusals, and a line for each table, on stderr. With `quiet`, none for an idle table.
void describe_run(const history::RunReport& report, bool plan, bool quiet = false);

std::string run_to_json(const history::RunReport& report, bool plan);

// The failure that sets the exit status, which describe_run leaves for the caller to print.
Result<Outcome> outcome_of(const history::RunReport& report);

// Describes the run, prints its JSON if that was asked for, and gives its outcome.
Result<Outcome> conclude(const history::Workspace& workspace, const Arguments& arguments,
                         const history::RunReport& report);

}  // namespace varve::cli
