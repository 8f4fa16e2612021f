// Keeping marks in the replicas too.
#pragma once

#include <vector>

#include "table/mark.h"
#include "table/workspace.h"

namespace varve::replica {

// Copies the marks that `to` lacks.
Status copy_marks(store::ObjectStore& from, store::ObjectStore& to);

// These read from the primary, or from the replicas if it is down or has lost its marks. The first
// fails with `unknown-mark` if no copy has the name.
Result<table::Mark> find_mark(const table::Workspace& workspace, const std::string& name);
Result<std::vector<table::Mark>> all_marks(const table::Workspace& workspace);

}  // namespace varve::replica
