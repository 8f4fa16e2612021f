// The secret behind the `hash` mask. It is kept with the history, and with each replica of it.
#pragma once

#include <string>

#include "replica/mirror.h"
#include "table/workspace.h"

namespace varve::replica {

// Returns the primary's key, or a replica's if the primary is down or lacks it. If there is none,
// it makes one.
Result<std::string> mask_key(const table::Workspace& workspace);

// Gives `to` the key that `from` has, if any. Fails with bad-mask-key if it has another.
Status copy_mask_key(store::ObjectStore& from, store::ObjectStore& to, Copied& copied);

}  // namespace varve::replica
