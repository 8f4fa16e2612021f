// What `ingest` and `redrive` have in common.
#pragma once

#include "cli/command.h"

namespace varve::cli {

// Runs the DATASET of the arguments with a progress bar, and says how it went.
Result<Outcome> ingest_dataset(const Arguments& arguments, IngestRequest request);

}  // namespace varve::cli
