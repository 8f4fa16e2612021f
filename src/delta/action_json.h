// Actions as JSON objects of one member, the form that commits and checkpoints share.
#pragma once

#include <vector>

#include "base/json.h"
#include "delta/commit.h"

namespace varve::delta {

// Returns the actions of the commit that follows `before`, with `commitInfo` first.
std::vector<Json> actions_of(const Commit& commit, const Snapshot& before);

// Adds an action to `commit`. It ignores the kinds that a reader at protocol 1 need not know.
Status add_action(const Json& action, Commit& commit);

}  // namespace varve::delta
