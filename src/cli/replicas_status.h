// The replicas' part of `varve status`.
#pragma once

#include "cli/status_part.h"

namespace varve::cli {

// Each replica's lag, which is the data at risk. Alarming if one is out of reach or has diverged.
Result<StatusPart> replicas_status(const history::Workspace& workspace, const Arguments& arguments);

}  // namespace varve::cli
