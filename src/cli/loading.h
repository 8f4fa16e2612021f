// What the commands that load have in common: their options, and the summary of a run.
#pragma once

#include <span>
#include <vector>

#include "cli/command.h"

namespace varve::cli {

// These are TABLE..., --plan, --reason, --memory-limit and --json.
std::vector<Option> loading_options();

// These are --accept and --withdraw.
std::vector<Option> decision_options();

// Opens the project under --memory-limit.
Result<Project> open_for_loading(const Arguments& arguments);

Result<RunRequest> run_request(const Arguments& arguments);

// Writes warnings, refusals and a line for each table on stderr. It leaves out the gravest failure,
// which the caller returns. With `quiet`, nothing is said of an idle table.
void describe_run(const RunReport& run, bool quiet = false);

// Does the same for a pull. It leaves out the failure that is `gravest`.
void describe_pull(const PullReport& pull, const Status& gravest);

// Says what was copied to each replica.
void describe_copies(std::span<const ReplicaCopy> copies);

// Returns text such as "2 commits and 5 files (1.2 MB)".
std::string size_of(const ReplicaCopy& copy);

Result<Outcome> outcome_of(const RunReport& run);

// Describes the run, prints its JSON if that was asked for, and gives its outcome.
Result<Outcome> conclude(const Arguments& arguments, const RunReport& run);

}  // namespace varve::cli
