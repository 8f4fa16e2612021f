// The part of `varve status` that shows how far each continuous dataset is behind its source.
#pragma once

#include "cli/status_part.h"

namespace varve::cli {

Result<StatusPart> streams_status(const history::Workspace& workspace, const Arguments& arguments);

}  // namespace varve::cli
