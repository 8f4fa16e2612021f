// The secret behind the `hash` mask. It is kept with the history, and with each replica of it.
#pragma once

#include <string>

#include "history/upkeep/mirror.h"
#include "history/workspace.h"

namespace varve::history {

// The primary's; a replica's if the primary is down or lacks it; and otherwise a new one.
Result<std::string> mask_key(const Workspace& workspace);

// Gives `to` the key that `from` has, if any. Fails with bad-mask-key if it has another.
Status copy_mask_key(store::ObjectStore& from, store::ObjectStore& to, Copied& copied);

}  // namespace varve::history
