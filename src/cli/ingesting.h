// What `ingest`, `redrive` and `run --engine spark` have in common.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "ingest/ingest.h"

namespace varve::cli {

// --engine and --master.
std::vector<Option> engine_options();

// Fails if --master is given for the local engine, unless `master_applies`.
Result<bool> wants_spark(const Arguments& arguments, bool master_applies = false);

// Runs the dataset with a progress bar, and says how it went.
Result<Outcome> ingest_dataset(const Arguments& arguments, const history::Workspace& workspace,
                               const ingest::Dataset& dataset, ingest::Request request);

// A task's last failure.
Error error_of(const tasks::Task& task);

}  // namespace varve::cli
