// From a landed record back to the object and offset, or shard and sequence number, that it had.
#pragma once

#include "history/explain/life.h"

namespace varve::history {

// Reads the `_origin_` members (base/origin.h) of each change's record, in the lake. A landed file
// that cannot be read, as after archiving, is a warning.
void add_origins(store::ObjectStore& lake, Life& life);

}  // namespace varve::history
