// From a landed record back to the object and offset, or shard and sequence number, that it had.
#pragma once

#include "history/explain/life.h"

namespace varve::history {

// Reads the `_origin_` members (base/origin.h) of each change's record, in the lake or its archive.
// A landed file that cannot be read is a warning.
void add_origins(store::ObjectStore& lake, std::span<const LedgerEntry> ledger, Life& life);

}  // namespace varve::history
